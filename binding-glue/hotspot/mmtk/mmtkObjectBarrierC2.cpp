#include "gc/mmtk/mmtkPrecompiled.hpp"
#include "gc/mmtk/mmtkObjectBarrierC2.hpp"
#include "gc/mmtk/mmtkLogBits.hpp"
#include "gc/mmtk/mmtkObjectBarrierSet.hpp"
#include "opto/convertnode.hpp"
#include "opto/graphKit.hpp"
#include "opto/idealKit.hpp"
#include "opto/macro.hpp"
#include "opto/mulnode.hpp"

// The object goes as a number, so that the call does not keep it from being scalar-replaced.
static const TypeFunc* takes_a_long() {
  const Type** arguments = TypeTuple::fields(2);
  arguments[TypeFunc::Parms] = TypeLong::LONG;
  arguments[TypeFunc::Parms + 1] = Type::HALF;
  return TypeFunc::make(TypeTuple::make(TypeFunc::Parms + 2, arguments),
                        TypeTuple::make(TypeFunc::Parms, TypeTuple::fields(0)));
}

void MMTkObjectBarrierC2::after_store(GraphKit* kit, Node* obj, Node* val) const {
  const bool stores_null = val != nullptr && val->bottom_type() == TypePtr::NULL_PTR;
  if (stores_null || kit->stopped() || obj == kit->just_allocated_object(kit->control())) {
    return;
  }
  IdealKit ideal(kit, true);
  PhaseGVN& gvn = kit->gvn();
  Node* holder = ideal.CastPX(ideal.ctrl(), obj);
  Node* index = gvn.transform(new RShiftLNode(holder, ideal.ConI(MMTkLogBits::byte_shift)));
  Node* table = ideal.makecon(TypeRawPtr::make(MMTkLogBits::base()));
  Node* bits = ideal.load(ideal.ctrl(), ideal.AddP(ideal.top(), table, index), TypeInt::BYTE,
                          T_BYTE, Compile::AliasIdxRaw);

  ideal.if_then(bits, BoolTest::ne, ideal.ConI(0), PROB_UNLIKELY_MAG(1));
  Node* low = gvn.transform(new ConvL2INode(holder));
  Node* word = gvn.transform(new URShiftINode(low, ideal.ConI(MMTkLogBits::bit_shift)));
  Node* position = ideal.AndI(word, ideal.ConI(MMTkLogBits::bit_mask));
  Node* bit = ideal.AndI(gvn.transform(new RShiftINode(bits, position)), ideal.ConI(1));
  ideal.if_then(bit, BoolTest::ne, ideal.ConI(0), PROB_UNLIKELY_MAG(3));
  ideal.make_leaf_call(takes_a_long(),
                       CAST_FROM_FN_PTR(address, MMTkObjectBarrierSet::object_written),
                       "mmtk_object_written", holder, ideal.top());
  ideal.end_if();
  ideal.end_if();
  kit->final_sync(ideal);
}

static void collect_log_bit_loads(Node* node, int depth, Unique_Node_List& loads) {
  if (node->is_Load()) {
    loads.push(node);
  } else if (depth > 0) {
    for (DUIterator_Fast end, i = node->fast_outs(end); i < end; i++) {
      Node* use = node->fast_out(i);
      if (use->Opcode() == Op_RShiftL || use->is_AddP() || use->is_Load()) {
        collect_log_bit_loads(use, depth - 1, loads);
      }
    }
  }
}

// The object is gone. With its log bit a constant zero, the barrier folds away. A load that loop
// optimisation has moved out of sight is pointed at a byte that is always zero.
void MMTkObjectBarrierC2::eliminate_gc_barrier(PhaseMacroExpand* macro, Node* cast) const {
  static const jbyte zero = 0;
  Unique_Node_List loads;
  collect_log_bit_loads(cast, 3, loads);
  const jlong index = p2i(&zero) - p2i(MMTkLogBits::base());
  macro->replace_node(cast, macro->longcon(index * (jlong(1) << MMTkLogBits::byte_shift)));
  while (loads.size() > 0) {
    macro->replace_node(loads.pop(), macro->intcon(0));
  }
}
