#include "python/bindings/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

namespace perrin::python {

/// Keeps a few results that Python has dropped, since new memory takes as long as a small product.
class Shelf : public std::enable_shared_from_this<Shelf> {
 public:
  explicit Shelf(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  std::shared_ptr<std::byte> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    auto buffer = std::ranges::find(spare_, bytes, &Buffer<std::byte>::size);
    if (buffer == spare_.end()) buffer = spare_.emplace(spare_.end(), device_->memory(), bytes);
    lent_.splice(lent_.end(), spare_, buffer);
    return {buffer->data(),
            [shelf = shared_from_this(), buffer](std::byte*) { shelf->put_back(buffer); }};
  }

 private:
  using Buffers = std::list<Buffer<std::byte>>;
  static constexpr std::size_t kMostSpare = 4;

  void put_back(Buffers::iterator buffer) {
    const std::scoped_lock lock(mutex_);
    spare_.splice(spare_.begin(), lent_, buffer);
    if (spare_.size() > kMostSpare) spare_.pop_back();
  }

  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  Buffers lent_;
  Buffers spare_;
};

namespace {

std::optional<Element> element_of(nb::dlpack::dtype type) {
  if (type == nb::dtype<double>()) return Element::kFloat64;
  if (type == nb::dtype<float>()) return Element::kFloat32;
  if (type == nb::dtype<std::int64_t>()) return Element::kInt64;
  if (type == nb::dtype<std::int32_t>()) return Element::kInt32;
  return std::nullopt;
}

[[noreturn]] void refuse_shape(const Input& input, const Form& form) {
  const std::string column =
      (form.rows ? std::to_string(*form.rows) : "N") + (form.width == 3 ? ",3" : "");
  const std::span shape(input.shape_ptr(), input.ndim());
  throw InputError(fmt::format(
      "{} {}. It must be [{}]{}.", form.name,
      shape.empty() ? "is not an array" : fmt::format("has shape [{}]", fmt::join(shape, ",")),
      column,
      form.may_be_block ? fmt::format(" or [K,{}]", column)
      : form.rows       ? ""
                        : ", with N from 1 to 2^31 - 1"));
}

}  // namespace

Input input_of(nb::handle object, std::string_view name) {
  Input input;
  // Asked directly, a library can refuse. nanobind would go round it, and lose gradients and signs.
  const nb::object source =
      PyObject_CheckBuffer(object.ptr()) != 0 ? nb::borrow(object) : object.attr("__dlpack__")();
  if (!nb::try_cast(source, input, false))
    throw nb::type_error(fmt::format("{} cannot be read through DLPack.", name).c_str());
  if (!element_of(input.dtype())) {
    throw nb::type_error(
        fmt::format("{} must hold integers or floating-point numbers, of 32 or 64 bits on a GPU.",
                    name)
            .c_str());
  }
  return input;
}

Home home_of(const Input& input) {
  if (input.device_type() == nb::device::cpu::value) return {};
  return {input.device_id(), input.itemsize() == 4};
}

HeldArray Arrays::hold(const Input& input, const Form& form) {
  const std::size_t rank = form.width == 3 ? 2 : 1;
  const bool is_block = form.may_be_block && input.ndim() == rank + 1;
  if (input.ndim() != rank && !is_block) refuse_shape(input, form);
  const std::size_t row_axis = is_block ? 1 : 0;
  const std::size_t columns = is_block ? input.shape(0) : 1;
  const std::size_t rows = input.shape(row_axis);
  if (input.size() == 0 || std::max(rows, columns) > kMostParticles ||
      (form.rows && std::cmp_not_equal(rows, *form.rows)) ||
      (form.width == 3 && input.shape(row_axis + 1) != 3)) {
    refuse_shape(input, form);
  }
  const int card = home_of(input).card;
  Device& holder = *session_.device(card);
  holder.synchronize_all();
  return {{const_cast<void*>(input.data()), element_of(input.dtype()).value(),
           static_cast<int>(columns), static_cast<int>(rows), form.width,
           is_block ? input.stride(0) : 0, input.stride(row_axis),
           form.width == 3 ? input.stride(row_axis + 1) : 0},
          &holder,
          card == kHost,
          form.name,
          is_block};
}

Result Arrays::make(Home home, int rows, int width, std::optional<int> columns) {
  // Whoever dropped an earlier result may not have finished reading it.
  session_.device(home.card)->synchronize_all();
  return take(home, rows, width, columns);
}

Result Arrays::make_like(const Input& input, const HeldArray& held, int width) {
  return take(home_of(input), held.array.rows, width,
              held.is_block ? std::optional(held.array.columns) : std::nullopt);
}

Result Arrays::take(Home home, int rows, int width, std::optional<int> columns) {
  const std::shared_ptr<Device>& device = session_.device(home.card);
  std::shared_ptr<Shelf>& shelf = shelves_[home.card];
  if (!shelf) shelf = std::make_shared<Shelf>(device);
  const std::int64_t length = std::int64_t{rows} * width;
  auto data =
      shelf->take(columns.value_or(1) * length * (home.single ? sizeof(float) : sizeof(double)));
  const Array array{data.get(),
                    home.single ? Element::kFloat32 : Element::kFloat64,
                    columns.value_or(1),
                    rows,
                    width,
                    length,
                    width,
                    1};
  return {std::move(data),
          home,
          {array, device.get(), home.card == kHost, "result", columns.has_value(), 0,
           home.card != kHost}};
}

template <class Library>
nb::object Result::as_array(int device_type) const {
  const Array& array = held_.array;
  std::vector<std::size_t> shape;
  if (held_.is_block) shape.push_back(array.columns);
  shape.push_back(array.rows);
  if (array.width == 3) shape.push_back(3);
  using Owner = std::shared_ptr<std::byte>;
  const nb::capsule owner(new Owner(data_),
                          [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::ndarray<Library>(array.data, shape.size(), shape.data(), owner, nullptr,
                              home_.single ? nb::dtype<float>() : nb::dtype<double>(), device_type,
                              std::max(0, home_.card))
      .cast();
}

nb::object Result::to_python() const {
  return held_.on_host ? as_array<nb::numpy>(nb::device::cpu::value)
                       : nb::cast(*this, nb::rv_policy::copy);
}

nb::object Result::dlpack(const nb::kwargs& options) const {
  const nb::object stream = options.attr("get")("stream");
  const auto queue = stream.is_none() ? 0 : nb::cast<std::intptr_t>(stream);
  queue > 0 ? held_.holder->lead(queue) : held_.holder->synchronize();
  return as_array<nb::array_api>(nb::device::cuda::value).attr("__dlpack__")(**options);
}

}  // namespace perrin::python
