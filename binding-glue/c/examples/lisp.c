// A small Lisp with threads: a runtime to start from. It runs the program on its standard input.
//
// Forms: quote, if, lambda, define. Functions: cons car cdr null? + - * < print spawn join.

#include <bibop.h>
#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A value is null for the empty list, or an object. Objects have no header: the page knows the
// type.
typedef void* value;
enum type { EMPTY, CONS, NUMBER, SYMBOL, CLOSURE, PRIMITIVE, TASK, TYPES };

typedef struct {
  value car, cdr;
} cons;
typedef struct {
  long number;
} number;
typedef struct {
  char* name;
  value global;
} symbol;
typedef struct {
  value parameters, body, scope;
} closure;
typedef struct {
  value (*call)(value first, value second);
} primitive;
typedef struct {
  value function, result;
  pthread_t thread;
  bool joined;
} task;

// Bit i of `pointers` says that word i must be traced.
static const bibop_kind kinds[TYPES] = {
    [CONS] = {.bytes = sizeof(cons), .pointers = 3, .tag = CONS},
    [NUMBER] = {.bytes = sizeof(number), .tag = NUMBER},
    [SYMBOL] = {.bytes = sizeof(symbol), .pointers = 3, .tag = SYMBOL},
    [CLOSURE] = {.bytes = sizeof(closure), .pointers = 7, .tag = CLOSURE},
    [PRIMITIVE] = {.bytes = sizeof(primitive), .tag = PRIMITIVE},
    [TASK] = {.bytes = sizeof(task), .pointers = 3, .tag = TASK},
};

static bibop_source* sources[TYPES];
static _Thread_local bibop_pump* pumps[TYPES];

// Static data is a root only once it is added, so all of it is kept together.
static struct {
  value symbols, quote, if_, lambda, define, unbound;
  // A task that is starting is not on any registered thread's stack yet.
  value tasks;
} roots;
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void fail(const char* message, const char* detail) {
  fprintf(stderr, "lisp: %s%s\n", message, detail);
  exit(1);
}

static void on_error(const char* message) { fail(message, ""); }

static void enter_thread(void) {
  bibop_register_thread();
  for (int type = CONS; type < TYPES; type++) {
    pumps[type] = bibop_pump_new(sources[type]);
  }
}

static enum type type_of(value v) { return v ? bibop_tag(v) : EMPTY; }

static void* as(enum type type, value v) {
  if (type_of(v) != type) {
    fail("a value has the wrong type", "");
  }
  return v;
}

static value car(value list) { return ((cons*)as(CONS, list))->car; }
static value cdr(value list) { return ((cons*)as(CONS, list))->cdr; }
static long unbox(value v) { return ((number*)as(NUMBER, v))->number; }

static value pair(value first, value rest) {
  cons* cell = bibop_new(pumps[CONS]);
  *cell = (cons){first, rest};
  return cell;
}

static value box(long n) {
  number* boxed = bibop_new(pumps[NUMBER]);
  boxed->number = n;
  return boxed;
}

// Only the main thread reads, so only it makes symbols.
static symbol* intern(const char* name) {
  for (value rest = roots.symbols; rest; rest = cdr(rest)) {
    if (strcmp(((symbol*)car(rest))->name, name) == 0) {
      return car(rest);
    }
  }
  symbol* made = bibop_new(pumps[SYMBOL]);
  *made = (symbol){strcpy(bibop_alloc_leaf(strlen(name) + 1), name), roots.unbound};
  roots.symbols = pair(made, roots.symbols);
  return made;
}

// ---- Reading and printing

static int peek(void) {
  int c;
  while (isspace(c = getchar()) || (c == ';' && scanf("%*[^\n]") != EOF)) {
  }
  return c == ';' ? EOF : ungetc(c, stdin);
}

static value read_value(void);

static value read_list(void) {
  if (peek() == ')') {
    getchar();
    return NULL;
  }
  value first = read_value();
  return pair(first, read_list());
}

static value read_value(void) {
  char word[64], *end;
  int c = peek();
  if (c == '(' || c == '\'') {
    getchar();
    return c == '(' ? read_list() : pair(roots.quote, pair(read_value(), NULL));
  }
  if (scanf("%63[^() \t\r\n;]", word) != 1) {
    fail("the parentheses do not match", "");
  }
  long n = strtol(word, &end, 10);
  return *end == 0 ? box(n) : intern(word);
}

static void write_value(value v) {
  if (type_of(v) == NUMBER) {
    printf("%ld", unbox(v));
  } else if (type_of(v) == SYMBOL) {
    printf("%s", ((symbol*)v)->name);
  } else if (type_of(v) == CONS || v == NULL) {
    putchar('(');
    for (const char* gap = ""; v; v = type_of(v) == CONS ? cdr(v) : NULL, gap = " ") {
      printf("%s%s", gap, type_of(v) == CONS ? "" : ". ");
      write_value(type_of(v) == CONS ? car(v) : v);
    }
    putchar(')');
  } else {
    printf("#<%s>", type_of(v) == TASK ? "task" : "function");
  }
}

// ---- Evaluation. A scope is a list of (symbol . value).

static value look_up(symbol* name, value scope) {
  for (; scope; scope = cdr(scope)) {
    if (car(car(scope)) == name) {
      return cdr(car(scope));
    }
  }
  if (name->global == roots.unbound) {
    fail("unbound: ", name->name);
  }
  return name->global;
}

static value eval(value form, value scope) {
  while (type_of(form) == CONS) {
    value head = car(form), rest = cdr(form);
    if (head == roots.quote) {
      return car(rest);
    } else if (head == roots.define) {
      return ((symbol*)as(SYMBOL, car(rest)))->global = eval(car(cdr(rest)), scope);
    } else if (head == roots.lambda) {
      closure* made = bibop_new(pumps[CLOSURE]);
      *made = (closure){car(rest), car(cdr(rest)), scope};
      return made;
    } else if (head == roots.if_) {
      form = eval(car(rest), scope) ? car(cdr(rest)) : car(cdr(cdr(rest)));
      continue;
    }
    value function = eval(head, scope);
    if (type_of(function) == PRIMITIVE) {
      value first = eval(car(rest), scope);
      return ((primitive*)function)->call(first, cdr(rest) ? eval(car(cdr(rest)), scope) : NULL);
    }
    closure* callee = as(CLOSURE, function);
    value inner = callee->scope;
    for (value names = callee->parameters; names; names = cdr(names), rest = cdr(rest)) {
      inner = pair(pair(car(names), eval(car(rest), scope)), inner);
    }
    form = callee->body;
    scope = inner;
  }
  return type_of(form) == SYMBOL ? look_up(form, scope) : form;
}

// ---- Primitives

static value head_of(value list, value unused) { return car(list); }
static value tail_of(value list, value unused) { return cdr(list); }
static value is_null(value v, value unused) { return v ? NULL : box(1); }
static value add(value a, value b) { return box((unsigned long)unbox(a) + unbox(b)); }
static value subtract(value a, value b) { return box((unsigned long)unbox(a) - unbox(b)); }
static value multiply(value a, value b) { return box((unsigned long)unbox(a) * unbox(b)); }
static value less(value a, value b) { return unbox(a) < unbox(b) ? b : NULL; }

static value print(value v, value unused) {
  flockfile(stdout);
  write_value(v);
  putchar('\n');
  funlockfile(stdout);
  return v;
}

static void* run_task(void* argument) {
  enter_thread();
  task* self = argument;
  self->result = eval(pair(self->function, NULL), NULL);
  return NULL;
}

// Calls a function of no arguments on a new thread.
static value spawn(value function, value unused) {
  task* made = bibop_new(pumps[TASK]);
  made->function = function;
  pthread_mutex_lock(&tasks_lock);
  roots.tasks = pair(made, roots.tasks);
  pthread_mutex_unlock(&tasks_lock);
  if (pthread_create(&made->thread, NULL, run_task, made) != 0) {
    fail("cannot start a thread", "");
  }
  return made;
}

// Waits for a task, once, and returns its result.
static value join(value v, value unused) {
  task* awaited = as(TASK, v);
  if (__atomic_test_and_set(&awaited->joined, __ATOMIC_RELAXED)) {
    fail("a task is joined twice", "");
  }
  pthread_join(awaited->thread, NULL);
  pthread_mutex_lock(&tasks_lock);
  value* link = &roots.tasks;
  while (car(*link) != awaited) {
    link = &((cons*)*link)->cdr;
  }
  *link = cdr(*link);
  pthread_mutex_unlock(&tasks_lock);
  return awaited->result;
}

static const struct {
  const char* name;
  primitive primitive;
} primitives[] = {
    {"cons", {pair}},   {"car", {head_of}}, {"cdr", {tail_of}}, {"null?", {is_null}},
    {"+", {add}},       {"-", {subtract}},  {"*", {multiply}},  {"<", {less}},
    {"print", {print}}, {"spawn", {spawn}}, {"join", {join}},
};

int main(void) {
  bibop_on_error(on_error);
  bibop_start(NULL);
  bibop_add_roots(&roots, sizeof(roots));
  for (int type = CONS; type < TYPES; type++) {
    sources[type] = bibop_source_new(&kinds[type]);
  }
  enter_thread();

  roots.unbound = box(0);
  roots.quote = intern("quote");
  roots.if_ = intern("if");
  roots.lambda = intern("lambda");
  roots.define = intern("define");
  for (size_t i = 0; i < sizeof(primitives) / sizeof(*primitives); i++) {
    primitive* made = bibop_new(pumps[PRIMITIVE]);
    *made = primitives[i].primitive;
    intern(primitives[i].name)->global = made;
  }
  while (peek() != EOF) {
    eval(read_value(), NULL);
  }
  return 0;
}
