; Three threads make garbage at once, while the first keeps a long list alive.
(define range (lambda (n rest) (if (< n 1) rest (range (- n 1) (cons n rest)))))
(define sum (lambda (list total) (if (null? list) total (sum (cdr list) (+ total (car list))))))
(define fib (lambda (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))

(define numbers (range 200000 '()))
(define one (spawn (lambda () (fib 27))))
(define other (spawn (lambda () (sum (range 300000 '()) 0))))
(print (cons (fib 26) (cons (join one) (cons (join other) '()))))
(print (sum numbers 0))
