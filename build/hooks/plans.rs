//! What a plan outside upstream's `plan` module needs.

use crate::hook::{Edit::*, Hook};

macro_rules! plans {
    ($($(#[$doc:meta])* $name:ident in $folder:ident,)*) => {
        /// Upstream's last variant of `PlanSelector`, ours, and the closing brace.
        const LAST_SELECTORS: &str =
            concat!("ConcurrentImmix,", stringify!($($(#[$doc])* $name,)*), "}");
        /// The start of a `match` arm for all of ours.
        macro_rules! our_arm {
            () => { concat!($("| PlanSelector::", stringify!($name),)* "=>") };
        }
    };
}

include!("../../plans/list.rs");

pub const HOOKS: &[Hook] = &[
    Hook {
        reason: "An option that the plan does not read gets a warning",
        file: "mmtk.rs",
        anchor: "let mut plan = crate::plan::create_plan(",
        edit: Before("crate::plans::warn_of_idle_options(&options);"),
    },
    Hook {
        reason: "Our plans can be created",
        file: "plan/global.rs",
        anchor: "    match plan {",
        edit: After(concat!(our_arm!(), "crate::plans::create(plan, args),")),
    },
    Hook {
        reason: "Our plans can be told from upstream's",
        file: "plan/global.rs",
        anchor: "pub trait Plan: 'static + HasSpaces + Sync + Downcast {",
        edit: After(
            "#[doc(hidden)]
            fn as_region_plan(&self) -> Option<&dyn crate::collector::AnyRegionPlan<Self::VM>> { None }",
        ),
    },
    Hook {
        reason: "Our plans' mutators can be created",
        file: "plan/global.rs",
        anchor: "Box::new(match *mmtk.options.plan {",
        edit: After(concat!(
            our_arm!(),
            "mmtk.get_plan().as_region_plan().unwrap().create_mutator(tls, mmtk),"
        )),
    },
    Hook {
        reason: "Our plans can be selected",
        file: "util/options.rs",
        // With the brace, since `Options::plan_is_ours` counts on ours coming last.
        anchor: "    ConcurrentImmix,\n}",
        edit: Instead(LAST_SELECTORS),
    },
    Hook {
        reason: "An error can list the plans",
        file: "util/options.rs",
        anchor: "pub enum PlanSelector {",
        edit: Before("#[derive(strum_macros::VariantNames)]"),
    },
    Hook {
        reason: "A plan outside `plan` needs the base plan",
        file: "plan/mod.rs",
        anchor: "mod global;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A plan outside `plan` builds mutators",
        file: "plan/mod.rs",
        anchor: "mod mutator_context;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A plan outside `plan` has barriers",
        file: "plan/mod.rs",
        anchor: "mod barriers;",
        edit: Before("pub(crate)"),
    },
    Hook {
        reason: "A plan can refill a bump allocator in its own way",
        file: "util/alloc/bumpallocator.rs",
        anchor: "let block_size = (size + BLOCK_MASK)",
        edit: ExitBefore {
            code: "if let Some(&ours) = self.context.numa.slow_path.get() { return ours.refill(self, size, stress_test); }",
            checksum: "654e0ffb093fea46",
        },
    },
    Hook {
        reason: "A mutator has a part that is ours, outside the structures that bindings mirror",
        file: "util/alloc/allocator.rs",
        anchor: "pub struct AllocatorContext<VM: VMBinding> {",
        edit: After("pub(crate) numa: crate::collector::MutatorState<VM>,"),
    },
    Hook {
        reason: "Our part of a mutator is made with the rest",
        file: "util/alloc/allocator.rs",
        anchor: "thrown_oom: AtomicBool::new(false),",
        edit: After("numa: Default::default(),"),
    },
    Hook {
        reason: "A plan can size its own heap, up to the maximum",
        file: "util/heap/gc_trigger.rs",
        anchor: "if *options.plan == crate::util::options::PlanSelector::NoGC {",
        edit: ExitBefore {
            code: "if options.plan_is_ours() {
                break 'dynamic_heap_size Box::new(FixedHeapSizeTrigger { total_pages: max_pages });
            }",
            checksum: "085281feffdbb455",
        },
    },
    Hook {
        reason: "With survivor spaces, references that are about to be linked must be remembered",
        file: "util/reference_processor.rs",
        anchor: "impl ReferenceProcessor {",
        edit: After(
            "pub(crate) fn enqueued(&self) -> Vec<ObjectReference> {
                self.sync.lock().unwrap().enqueued_references.clone()
            }",
        ),
    },
    Hook {
        reason: "A trace can have its own loop",
        file: "plan/tracing/mod.rs",
        anchor: "pub trait Trace: 'static + Send + Clone {",
        edit: After(
            "/** Scans `objects` and all that they reach, or returns false to leave that to packets. */
            fn close_over(&self, _worker: &mut GCWorker<Self::VM>, _objects: &[ObjectReference],
                _stage: crate::scheduler::WorkBucketStage) -> bool { false }",
        ),
    },
    Hook {
        reason: "Objects that weak processing revives go to the trace's own loop",
        file: "plan/tracing/gc_work/closure.rs",
        anchor: "let scan_later = self.try_enqueue_slots(",
        edit: ExitBefore {
            code: "if trace.close_over(worker, &self.objects, self.bucket) { return; }",
            checksum: "ab6ec9243777e9bc",
        },
    },
    Hook {
        reason: "Our plans make the packets that scan roots, with each stack's node in mind",
        file: "scheduler/gc_work.rs",
        anchor: "impl<C: GCWorkContext> StopMutators<C> {",
        edit: After("pub(crate) fn without_roots() -> Self { Self { skip_roots: true, ..Self::new() } }"),
    },
    Hook {
        reason: "Our plans can go on working once the mutators have resumed",
        file: "scheduler/scheduler.rs",
        anchor: "VMCollection::resume_mutators(worker.tls);",
        edit: After("if let Some(plan) = mmtk.get_plan().as_region_plan() { plan.after_pause(mmtk); }"),
    },
    Hook {
        reason: "A binding can start a collection without blocking",
        file: "util/heap/gc_trigger.rs",
        anchor: "fn request(&self)",
        edit: Before("pub(crate)"),
    },
];
