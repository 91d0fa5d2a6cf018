#include "core/ewald/courier.hpp"

namespace perrin {
namespace {

std::size_t bytes_in(const RowLayout& layout, int particles) {
  return layout.row_size() * particles * bytes_of(layout.precision);
}

}  // namespace

Courier::Courier(Device& host, Device& owner, StageClock& clock, std::span<const double> factors)
    : owner_(owner),
      clock_(clock),
      remote_(&host != &owner),
      factors_(owner.upload(factors)),
      fetched_(owner.staging()),
      owners_row_of_(owner.memory()),
      owners_rows_(owner.memory()) {}

ConstBlock Courier::fetch(ConstBlock positions) {
  if (!remote_) return positions;
  const Block fetched = as_block(fetched_, positions.particles);
  owner_.copy(fetched.data, positions.data, positions.bytes());
  settle();
  return fetched;
}

void Courier::set_order(const int* row_of, int particles) {
  row_of_ = row_of;
  particles_ = particles;
  if (!remote_) return;
  owners_row_of_.reserve(particles);
  owner_.copy(owners_row_of_.data(), row_of, particles * sizeof(int));
  row_of_ = owners_row_of_.data();
  clock_.finished(Stage::kTransfer);
}

void Courier::load(ConstBlock block, std::optional<double> scale, Precision precision, int width,
                   void* rows) {
  const RowLayout layout{precision, width, row_of_, scale ? factors_.data() : nullptr};
  if (!remote_) {
    owner_.to_rows(block, scale.value_or(1), layout, rows);
    clock_.finished(Stage::kNearVectors);
    return;
  }
  owners_rows_.reserve(bytes_in(layout, block.particles));
  owner_.to_rows(block, scale.value_or(1), layout, owners_rows_.data());
  owner_.copy(rows, owners_rows_.data(), bytes_in(layout, block.particles));
}

void Courier::send_ahead(const void* rows, Precision precision, int width, int ready) {
  if (!remote_) return;
  const RowLayout layout{precision, width, row_of_};
  owners_rows_.reserve(bytes_in(layout, particles_));
  const std::size_t end = bytes_in(layout, ready);
  owner_.copy(owners_rows_.data() + sent_, static_cast<const std::byte*>(rows) + sent_,
              end - sent_);
  sent_ = end;
}

void Courier::store(const void* rows, Precision precision, int width, Block block) {
  const RowLayout layout{precision, width, row_of_, factors_.data()};
  if (!remote_) {
    owner_.from_rows(rows, layout, block);
    clock_.finished(Stage::kNearVectors);
    return;
  }
  send_ahead(rows, precision, width, block.particles);
  sent_ = 0;
  owner_.from_rows(owners_rows_.data(), layout, block);
  if (clock_.enabled()) settle();
}

void Courier::settle() {
  if (!remote_) return;
  owner_.synchronize();
  clock_.finished(Stage::kTransfer);
}

}  // namespace perrin
