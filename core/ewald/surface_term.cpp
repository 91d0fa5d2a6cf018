#include "core/ewald/surface_term.hpp"

#include <map>
#include <utility>
#include <vector>

#include "core/kernels/large_spheres.hpp"

namespace perrin {
namespace {

struct PointTables {
  explicit PointTables(const TermSpec& spec) {
    const double largest_small = Sizes::largest_small(spec.cutoff, spec.shape);
    std::map<int, std::vector<SurfacePoint>> by_degree;
    for (const double radius : *spec.radii) {
      if (radius <= largest_small) {
        add(1, {}, radius);
      } else {
        const auto degree = static_cast<int>(surface_degree(radius, spec.cutoff, spec.shape)) + 1;
        if (!by_degree.contains(degree)) by_degree[degree] = surface_points(degree);
        for (const auto& [direction, share] : by_degree[degree]) {
          add(share, radius * spec.unit * direction, 0);
        }
      }
      first_point.push_back(static_cast<int>(sphere.size()));
    }
  }

  void add(double share, Vec3d from_centre, double radius) {
    sphere.push_back(static_cast<int>(first_point.size()) - 1);
    weight.push_back(share);
    offset.push_back(from_centre);
    radii.push_back(radius);
  }

  std::vector<int> first_point{0};
  std::vector<int> sphere;
  std::vector<double> weight;
  std::vector<Vec3d> offset;
  std::vector<double> radii;
};

TermSpec for_points(TermSpec spec, std::vector<double> radii) {
  spec.particles = static_cast<int>(radii.size());
  spec.radii = std::make_shared<const std::vector<double>>(std::move(radii));
  return spec;
}

class SurfaceTerm final : public EwaldTerm {
 public:
  SurfaceTerm(const TermSpec& spec, PointTables tables, Device& device, const MakeTerm& make)
      : device_(device),
        points_(static_cast<int>(tables.sphere.size())),
        first_point_(device.upload<int>(tables.first_point)),
        sphere_(device.upload<int>(tables.sphere)),
        weight_(device.upload<double>(tables.weight)),
        offset_(device.upload<Vec3d>(tables.offset)),
        term_(make(for_points(spec, std::move(tables.radii)))),
        positions_(device.memory()),
        forces_(device.memory()),
        velocities_(device.memory()) {}

  void reshape(const Box& box) override { term_->reshape(box); }

  void set_positions(ConstBlock positions) override {
    term_->set_positions(map(Surfaces::Map::kPlace, positions, as_block(positions_, points_)));
  }

  void start(const Request& request) override {
    result_ = request.result;
    Request of_points = request;
    if (!request.forces.empty()) {
      of_points.forces =
          map(Surfaces::Map::kShare, request.forces, as_block(forces_, points_, result_.columns));
    }
    of_points.result = as_block(velocities_, points_, result_.columns);
    term_->start(of_points);
  }

  void wait() override {
    term_->wait();
    if (const Block result = std::exchange(result_, {}); !result.empty()) {
      map(Surfaces::Map::kAverage, as_block(velocities_, points_, result.columns), result);
    }
  }

  StageClock& clock() override { return term_->clock(); }
  [[nodiscard]] bool can_be_recorded() const override { return term_->can_be_recorded(); }

 private:
  Block map(Surfaces::Map how, ConstBlock in, Block out) {
    device_.map_surfaces({first_point_.data(), sphere_.data(), weight_.data(), offset_.data()}, how,
                         in, out);
    return out;
  }

  Device& device_;
  int points_;
  Buffer<int> first_point_;
  Buffer<int> sphere_;
  Buffer<double> weight_;
  Buffer<Vec3d> offset_;
  std::unique_ptr<EwaldTerm> term_;
  Buffer<Vec3d> positions_;
  Buffer<Vec3d> forces_;
  Buffer<Vec3d> velocities_;
  Block result_;  ///< that `wait` has yet to fill
};

}  // namespace

std::unique_ptr<EwaldTerm> make_surface_term(const TermSpec& spec, Device& device,
                                             const MakeTerm& make) {
  return std::make_unique<SurfaceTerm>(spec, PointTables(spec), device, make);
}

}  // namespace perrin
