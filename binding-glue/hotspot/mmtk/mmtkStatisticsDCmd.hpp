// `jcmd GC.statistics`, which the DiagnosticCommand bean has as the operation `gcStatistics`.

#ifndef SHARE_GC_MMTK_MMTKSTATISTICSDCMD_HPP
#define SHARE_GC_MMTK_MMTKSTATISTICSDCMD_HPP

#include "gc/mmtk/mmtkLibrary.hpp"
#include "services/diagnosticArgument.hpp"
#include "services/diagnosticFramework.hpp"

class MMTkStatisticsDCmd : public DCmd {
 public:
  MMTkStatisticsDCmd(outputStream* output, bool heap) : DCmd(output, heap) {}

  static const char* name() { return "GC.statistics"; }
  static const char* description() {
    return "Print MMTk's statistics and its memory by node, as JSON.";
  }
  static const char* impact() { return "Low"; }

  static void add() {
    const uint32_t sources = DCmd_Source_Internal | DCmd_Source_AttachAPI | DCmd_Source_MBean;
    DCmdFactory::register_DCmdFactory(
        new DCmdFactoryImpl<MMTkStatisticsDCmd>(sources, /*enabled=*/true, /*hidden=*/false));
  }

  void execute(DCmdSource source, TRAPS) override {
    auto print = [](void* out, const char* line) {
      static_cast<outputStream*>(out)->print_raw_cr(line);
    };
    MMTk::calls().statistics(print, output());
  }
};

#endif  // SHARE_GC_MMTK_MMTKSTATISTICSDCMD_HPP
