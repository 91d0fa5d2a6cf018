#include "gpu/recording.cuh"

namespace perrin::gpu {
namespace {

__global__ void count_steps(Replay* replay, int steps) {
  if (!replay->halted) replay->steps += steps;
}

/// Sets the context to recording for as long as it lives, and leaves no capture open.
class Capture {
 public:
  Capture(Context& context, Replay* replay) : context_(context) {
    check(cudaStreamBeginCapture(context.main, cudaStreamCaptureModeThreadLocal));
    context.replay = replay;
  }
  ~Capture() {
    if (context_.replay != nullptr) end();
    if (graph_ != nullptr) cudaGraphDestroy(graph_);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  cudaGraph_t finish() {
    check(end());
    return graph_;
  }

 private:
  cudaError_t end() {
    context_.replay = nullptr;
    return cudaStreamEndCapture(context_.main, &graph_);
  }

  std::unique_lock<std::recursive_mutex> lock_ = exclude_captures();
  Context& context_;
  cudaGraph_t graph_{};
};

class GraphRecording final : public Recording {
 public:
  GraphRecording(Context& context, std::uint64_t first_step, int steps, const QueueWindow& queue)
      : context_(context), steps_(steps), progress_(context.memory, 1) {
    context.main.zero(progress_.data(), 1);
    Capture capture(context, progress_.data());
    queue(first_step);
    context.main.launch(count_steps, 1, 1, context.replay, steps);
    check(cudaGraphInstantiate(&graph_, capture.finish()));
  }
  ~GraphRecording() override { cudaGraphExecDestroy(graph_); }

  std::uint64_t replay(std::uint64_t windows) override {
    for (std::uint64_t i = 0; i < windows; ++i) check(cudaGraphLaunch(graph_, context_.main));
    Replay seen{};
    check(cudaMemcpyAsync(&seen, progress_.data(), sizeof seen, cudaMemcpyDeviceToHost,
                          context_.main));
    context_.main.synchronize();
    return (seen.steps - std::exchange(done_, seen.steps)) / steps_;
  }

 private:
  Context& context_;
  int steps_;
  Buffer<Replay> progress_;
  cudaGraphExec_t graph_{};
  std::uint64_t done_ = 0;
};

}  // namespace

std::unique_ptr<Recording> record(Context& context, std::uint64_t first_step, int steps,
                                  const QueueWindow& queue) {
  return std::make_unique<GraphRecording>(context, first_step, steps, queue);
}

}  // namespace perrin::gpu
