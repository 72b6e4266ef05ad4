#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkPumps.hpp"
#include "opto/addnode.hpp"
#include "opto/callnode.hpp"
#include "opto/cfgnode.hpp"
#include "opto/connode.hpp"
#include "opto/convertnode.hpp"
#include "opto/macro.hpp"
#include "opto/mulnode.hpp"
#include "opto/subnode.hpp"
#include "runtime/thread.hpp"

namespace {

// Builds nodes on raw memory. Every access has a control, which keeps it from crossing a safepoint.
class RawGraph {
  PhaseMacroExpand* const _macro;

 public:
  explicit RawGraph(PhaseMacroExpand* macro) : _macro(macro) {}

  Node* add(Node* node) const { return _macro->transform_later(node); }

  Node* plus(Node* pointer, Node* bytes) const {
    return add(new AddPNode(_macro->top(), pointer, bytes));
  }

  Node* plus(Node* pointer, jlong bytes) const { return plus(pointer, _macro->longcon(bytes)); }

  Node* load(Node* ctrl, Node* mem, Node* pointer, int offset) const {
    return _macro->make_load(ctrl, mem, plus(pointer, offset), 0, TypeRawPtr::BOTTOM, T_ADDRESS);
  }

  Node* load_short(Node* ctrl, Node* mem, Node* pointer, int offset) const {
    Node* value = _macro->make_load(ctrl, mem, plus(pointer, offset), 0, TypeInt::CHAR, T_CHAR);
    return add(new ConvI2LNode(value));
  }

  Node* store(Node* ctrl, Node* mem, Node* pointer, int offset, Node* value) const {
    return _macro->make_store(ctrl, mem, plus(pointer, offset), 0, value, T_ADDRESS);
  }

  Node* increment(Node* ctrl, Node* mem, Node* pointer, int offset, Node* amount) const {
    Node* counter = plus(pointer, offset);
    Node* before = _macro->make_load(ctrl, mem, counter, 0, TypeLong::LONG, T_LONG);
    return _macro->make_store(ctrl, mem, counter, 0, add(new AddLNode(before, amount)), T_LONG);
  }

  IfNode* branch(Node* ctrl, Node* left, BoolTest::mask test, Node* right, float odds) const {
    Node* condition = add(new BoolNode(add(new CmpPNode(left, right)), test));
    return add(new IfNode(ctrl, condition, odds, COUNT_UNKNOWN))->as_If();
  }

  Node* join(Node* join, Node* first, Node* second) const {
    join->init_req(1, first);
    join->init_req(2, second);
    return add(join);
  }
};

struct Place {
  Node* offset;
  Node* cell_bytes;
};

// A size that gets this far is at most a few megabytes.
Place place_of(PhaseMacroExpand* macro, Node* ctrl, Node* mem, Node* size) {
  const jlong constant = size->find_long_con(-1);
  if (constant >= 0) {
    const MMTkPumpPlace place = MMTkPumps::place_of(constant);
    return {macro->longcon(place.offset), macro->longcon(place.cell_bytes)};
  }
  const RawGraph graph(macro);
  Node* bytes = graph.add(new ConvL2INode(size));
  Node* words = graph.add(new URShiftINode(bytes, macro->intcon(LogHeapWordSize)));
  Node* index = graph.add(new MinINode(words, macro->intcon(MMTkPumps::large_words())));
  Node* shift = macro->intcon(exact_log2(sizeof(MMTkPumpPlace)));
  Node* offset = graph.add(new LShiftLNode(graph.add(new ConvI2LNode(index)), shift));
  Node* place = graph.plus(macro->makecon(TypeRawPtr::make((address)MMTkPumps::places())), offset);
  return {graph.load_short(ctrl, mem, place, offsetof(MMTkPumpPlace, offset)),
          graph.load_short(ctrl, mem, place, offsetof(MMTkPumpPlace, cell_bytes))};
}

}  // namespace

Node* MMTkPumpC2::obj_allocate(PhaseMacroExpand* macro, Node* mem, Node* ctrl, Node* size,
                               Node*& i_o, Node*& slow_ctrl, Node*& fast_ctrl, Node*& fast_mem,
                               intx prefetch_lines) const {
  const RawGraph graph(macro);
  const Place place = place_of(macro, ctrl, mem, size);
  Node* thread = graph.add(new ThreadLocalNode());
  Node* mutator = graph.load(ctrl, mem, thread, in_bytes(Thread::gc_data_offset()));
  Node* pump = graph.plus(mutator, place.offset);
  Node* cell = graph.load(ctrl, mem, pump, MMTkPumps::cursor_offset);
  Node* last = graph.load(ctrl, mem, pump, MMTkPumps::last_offset);

  IfNode* ends_run = graph.branch(ctrl, cell, BoolTest::ge, last, PROB_UNLIKELY_MAG(2));
  Node* bumps = graph.add(new IfFalseNode(ends_run));
  Node* null = macro->makecon(TypePtr::NULL_PTR);
  IfNode* is_empty = graph.branch(graph.add(new IfTrueNode(ends_run)), cell, BoolTest::eq, null,
                                  PROB_UNLIKELY_MAG(2));
  slow_ctrl = graph.add(new IfTrueNode(is_empty));
  Node* hops = graph.add(new IfFalseNode(is_empty));
  Node* next_run = graph.load(hops, mem, cell, MMTkPumps::cursor_offset);
  Node* next_last = graph.load(hops, mem, cell, MMTkPumps::last_offset);
  Node* hopped = graph.store(hops, mem, pump, MMTkPumps::last_offset, next_last);

  fast_ctrl = graph.join(new RegionNode(3), bumps, hops);
  Node* next = graph.join(new PhiNode(fast_ctrl, TypeRawPtr::BOTTOM),
                          graph.plus(cell, place.cell_bytes), next_run);
  fast_mem = graph.join(new PhiNode(fast_ctrl, Type::MEMORY, TypeRawPtr::BOTTOM), mem, hopped);
  i_o = macro->prefetch_allocation(i_o, fast_ctrl, fast_mem, cell, next, prefetch_lines);
  fast_mem = graph.store(fast_ctrl, fast_mem, pump, MMTkPumps::cursor_offset, next);
  const int allocated_bytes = MMTkPumps::allocated_bytes_offset();
  fast_mem = graph.increment(fast_ctrl, fast_mem, thread, allocated_bytes, size);
  return cell;
}
