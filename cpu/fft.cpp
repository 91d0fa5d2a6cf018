#include "cpu/fft.hpp"

#include <fftw3.h>

#include <array>
#include <mutex>

namespace perrin::cpu {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
  using Complex = fftwf_complex;
  using Plan = fftwf_plan;
  static constexpr auto kPlanForward = fftwf_plan_guru_dft_r2c;
  static constexpr auto kPlanInverse = fftwf_plan_guru_dft_c2r;
  static constexpr auto kPlanComplex = fftwf_plan_guru_dft;
  static constexpr auto kRunForward = fftwf_execute_dft_r2c;
  static constexpr auto kRunInverse = fftwf_execute_dft_c2r;
  static constexpr auto kRunComplex = fftwf_execute_dft;
  static constexpr auto kDestroy = fftwf_destroy_plan;
};

template <>
struct Fftw<double> {
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto kPlanForward = fftw_plan_guru_dft_r2c;
  static constexpr auto kPlanInverse = fftw_plan_guru_dft_c2r;
  static constexpr auto kPlanComplex = fftw_plan_guru_dft;
  static constexpr auto kRunForward = fftw_execute_dft_r2c;
  static constexpr auto kRunInverse = fftw_execute_dft_c2r;
  static constexpr auto kRunComplex = fftw_execute_dft;
  static constexpr auto kDestroy = fftw_destroy_plan;
};

template <class Real>
typename Fftw<Real>::Complex* as_complex(Real* data) {
  return reinterpret_cast<typename Fftw<Real>::Complex*>(data);
}

/// Only FFTW's execute functions may be called from two threads at once.
std::mutex planner;

}  // namespace

template <class Real>
struct Fft<Real>::Plans {
  typename Fftw<Real>::Plan forward_z, forward_y, forward_x, inverse_x, inverse_y, inverse_z;
};

template <class Real>
Fft<Real>::Fft(const MeshView<Real>& mesh) {
  using Library = Fftw<Real>;
  using Dimension = fftw_iodim;  // length, stride in, stride out
  const int reals = static_cast<int>(mesh.row_size());
  const int n = mesh.components;
  const int complexes = reals / 2;
  // The planner looks at their alignment alone.
  Real* from = mesh.plane(0);
  Real* to = mesh.plane(1);

  const Dimension along_z{mesh.size.z, 1, 1};
  const Dimension real_rows{n * mesh.size.y, reals, complexes};
  const Dimension complex_rows{n * mesh.size.y, complexes, reals};
  const auto plan_y = [&](int sign) {
    const Dimension along{mesh.size.y, n * complexes, n * complexes};
    const std::array<Dimension, 2> across{{{n, complexes, complexes}, {mesh.size.z / 2 + 1, 1, 1}}};
    return Library::kPlanComplex(1, &along, 2, across.data(), as_complex(from), as_complex(to),
                                 sign, FFTW_ESTIMATE);
  };
  const auto plan_x = [&](int sign) {
    const Dimension along{mesh.size.x, n * kModesPerStrip, n * kModesPerStrip};
    const Dimension across{n * kModesPerStrip, 1, 1};
    return Library::kPlanComplex(1, &along, 1, &across, as_complex(from), as_complex(to), sign,
                                 FFTW_ESTIMATE);
  };

  const std::scoped_lock lock(planner);
  plans_ = std::make_unique<Plans>(Plans{
      Library::kPlanForward(1, &along_z, 1, &real_rows, from, as_complex(to), FFTW_ESTIMATE),
      plan_y(FFTW_FORWARD), plan_x(FFTW_FORWARD), plan_x(FFTW_BACKWARD), plan_y(FFTW_BACKWARD),
      Library::kPlanInverse(1, &along_z, 1, &complex_rows, as_complex(from), to, FFTW_ESTIMATE)});
}

template <class Real>
Fft<Real>::~Fft() {
  const std::scoped_lock lock(planner);
  for (auto plan : {plans_->forward_z, plans_->forward_y, plans_->forward_x, plans_->inverse_x,
                    plans_->inverse_y, plans_->inverse_z}) {
    Fftw<Real>::kDestroy(plan);
  }
}

template <class Real>
void Fft<Real>::forward_plane(Real* plane, Real* scratch) const {
  Fftw<Real>::kRunForward(plans_->forward_z, plane, as_complex(scratch));
  Fftw<Real>::kRunComplex(plans_->forward_y, as_complex(scratch), as_complex(plane));
}

template <class Real>
void Fft<Real>::inverse_plane(Real* plane, Real* scratch) const {
  Fftw<Real>::kRunComplex(plans_->inverse_y, as_complex(plane), as_complex(scratch));
  Fftw<Real>::kRunInverse(plans_->inverse_z, as_complex(scratch), plane);
}

template <class Real>
void Fft<Real>::forward_strip(Real* from, Real* to) const {
  Fftw<Real>::kRunComplex(plans_->forward_x, as_complex(from), as_complex(to));
}

template <class Real>
void Fft<Real>::inverse_strip(Real* from, Real* to) const {
  Fftw<Real>::kRunComplex(plans_->inverse_x, as_complex(from), as_complex(to));
}

template class Fft<float>;
template class Fft<double>;

}  // namespace perrin::cpu
