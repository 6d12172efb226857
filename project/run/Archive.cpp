#include "project/run/Archive.h"

#include "support/Serialise.h"

namespace cereal {

FIELDS(ir::Location, X.File, X.Line, X.Column)
FIELDS(ir::Frame, X.Where, X.Function, X.InLibrary)
FIELDS(ir::Note, X.Where, X.Message)
FIELDS(ir::Site, X.Id, X.Frames, X.Does, X.By.Block, X.By.Thread)
FIELDS(ir::Input, X.Name, X.Value)
FIELDS(ir::Condition, X.Text, X.Statement, X.Where)
FIELDS(ir::Diagnostic, X.Weight, X.Where, X.Message)

FIELDS(report::Edit, X.Where, X.Length, X.Text)
FIELDS(report::Repair, X.Where, X.Title, X.Message, X.Edits)
FIELDS(report::TraceEntry, X.Where, X.Does, X.Cell, X.Collides)
FIELDS(report::Touch, X.Thread, X.Cell, X.Site)
FIELDS(report::Picture, X.Steps, X.Threads, X.Cells, X.Touches)
// Of a witness, a report shows only the sizes.
FIELDS(report::Finding, X.Kind, X.Level, X.Confirmed, X.Cell, X.Sites, X.Inputs, X.Replay.BlockDim,
       X.Replay.GridDim, X.Notes, X.Device, X.Bundle, X.Repairs, X.Drawn, X.Suppression, X.Object,
       X.Barriers, X.InBaseline)
FIELDS(report::Size, X.Origin, X.Text)
FIELDS(report::Kernel, X.Name, X.Symbol, X.Where, X.Outcome, X.Skipped, X.Block, X.Grid,
       X.LaunchSite, X.Variant, X.Findings, X.Conditions, X.Obstacles, X.Assumptions, X.Suppression,
       X.Code, X.IsCompiled, X.Timeout, X.WasInterrupted, X.LiveComments, X.InBaseline)
FIELDS(report::File, X.Failed, X.Interrupted, X.Kernels, X.Uninstantiated, X.Diagnostics,
       X.Dependencies, X.LookedFor, X.Dump, X.Spent.Seconds, X.Spent.Queries)

} // namespace cereal

namespace gpurace {

std::string pack(const report::File &Result) { return packed(Result); }

report::File unpack(const std::string &Bytes) {
  std::istringstream Stream(Bytes);
  report::File Result;
  cereal::BinaryInputArchive{Stream}(Result);
  return Result;
}

} // namespace gpurace
