// What a finding says where its two places alone would puzzle a reader.
#pragma once

namespace gpurace::ir::explanation {

constexpr const char *NonCoherent =
    "a non-coherent load may miss any earlier write of the launch, whatever lies in between";
constexpr const char *MatrixRow =
    "other lanes move the row that a lane names, and only a sync of the warp orders them";
constexpr const char *RowsCollide = "two lanes name the same row in one store";
constexpr const char *MaskLacksCaller = "the mask does not name the lane that calls";
constexpr const char *BarrierOperands =
    "a barrier's id must be from 0 to 15, and its count a multiple of 32";
constexpr const char *PartialWarp = "this instruction needs 32 lanes, and the last warp has fewer";
constexpr const char *PartialWarpgroup =
    "this instruction needs 128 threads, and the last warpgroup has fewer";
constexpr const char *ProxyFence = "a bulk copy or a 'wgmma' sees a plain write only through a "
                                   "'fence.proxy.async' between the two";
constexpr const char *PendingTransfer =
    "a bulk copy acts at any time until the phase that counts its bytes has been waited for";
constexpr const char *PendingStore =
    "a bulk store acts at any time until a 'cp.async.bulk.wait_group' covers its group";
constexpr const char *PendingMatrix =
    "a 'wgmma' reads its operands at any time until a 'wgmma.wait_group' covers its group";
constexpr const char *PendingGroupCopy =
    "an asynchronous copy acts at any time until 'wait_group_events' covers its event, and for "
    "no work-item in particular";
constexpr const char *BrokenWarps = "it needs a 'blockDim.x' that is no multiple of a warp's size";

constexpr const char *ChildGrid = "a child grid may run at any time after its launch, and is "
                                  "shown as the thread that launches it";

/// Is part of a condition on a value that no statement can name.
constexpr const char *FromData = "which is not followed";

/// Names the value of `sharedMemPerBlockOptin`, in KiB.
constexpr const char *OptInLimit = "the card's opt-in limit";

/// Ends the condition that two pointers are not linked.
constexpr const char *DifferentBuffers = "different buffers";

constexpr const char *LostLaunch =
    "the host code that makes this launch could not be followed, so its sizes are not known";
constexpr const char *UnusualInputs = "it needs inputs that callers are not likely to pass, such "
                                      "as a negative size or rows that overlap";

} // namespace gpurace::ir::explanation
