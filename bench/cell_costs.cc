#include "bench/cell_costs.h"

#include <algorithm>
#include <cmath>

#include "bench/measure.h"

namespace replan::bench {
namespace {

float GetMapCost(CellEncoding encoding, uint8_t byte) {
  if (encoding == CellEncoding::kCost) {
    return byte == 0 ? INFINITY : static_cast<float>(byte);
  }
  if (encoding == CellEncoding::kOccupancy) {
    if (byte == 0) return 1;
    if (byte == 100) return INFINITY;
    if (byte == 255) return NAN;
  }
  Fail("the baseline reads only costs and trinary occupancy");
}

}  // namespace

CellCosts::CellCosts(const GridSpec& spec,
                     const std::optional<Vehicle>& vehicle)
    : width_(spec.width), height_(spec.height), costs_(spec.cells.size()) {
  own_.reserve(spec.cells.size());
  for (const char byte : spec.cells) {
    own_.push_back(GetMapCost(spec.encoding, byte));
  }
  changed_ = own_;
  if (vehicle) {
    constexpr double kSlack = 1e-9;
    const double farthest =
        std::max(vehicle->inflation_radius, vehicle->radius);
    reach_ = static_cast<int>(std::ceil(farthest / spec.resolution - kSlack));
    radius_ = vehicle->radius / spec.resolution - kSlack;
    for (int squared = 0; squared <= reach_ * reach_; ++squared) {
      const double gap = std::sqrt(squared) * spec.resolution - vehicle->radius;
      const double level =
          std::floor(252 * std::exp(-vehicle->cost_scaling.value_or(10) * gap));
      inflation_.push_back(gap <= kSlack ? INFINITY : 1 + level / 252);
    }
  }
  Refresh({0, 0, width_, height_});
}

double CellCosts::at(int x, int y) const {
  if (x < 0 || y < 0 || x >= width_ || y >= height_) return INFINITY;
  return costs_[y * width_ + x];
}

CellCosts::Window CellCosts::Apply(const CellRect& rect, const Effect& effect) {
  if (effect.kind == Effect::Kind::kCost) Fail("the baseline opens no walls");
  const Window window =
      ExpandWindow({rect.x, rect.y, rect.x + static_cast<int>(rect.width),
                    rect.y + static_cast<int>(rect.height)},
                   0);
  const double factor = effect.kind == Effect::Kind::kFactor ? effect.value : 1;
  for (int y = window.y0; y < window.y1; ++y) {
    for (int i = y * width_ + window.x0; i < y * width_ + window.x1; ++i) {
      changed_[i] =
          effect.kind == Effect::Kind::kBlocked ? INFINITY : own_[i] * factor;
    }
  }
  const Window influence = ExpandWindow(window, reach_);
  Refresh(influence);
  return influence;
}

CellCosts::Window CellCosts::ExpandWindow(const Window& window,
                                          int margin) const {
  return {std::max(window.x0 - margin, 0), std::max(window.y0 - margin, 0),
          std::min(window.x1 + margin, width_),
          std::min(window.y1 + margin, height_)};
}

bool CellCosts::IsObstacle(int x, int y) const {
  return x >= 0 && y >= 0 && x < width_ && y < height_ &&
         std::isinf(changed_[y * width_ + x]);
}

void CellCosts::Refresh(const Window& window) {
  for (int y = window.y0; y < window.y1; ++y) {
    for (int i = y * width_ + window.x0; i < y * width_ + window.x1; ++i) {
      costs_[i] = std::isnan(changed_[i]) ? INFINITY : changed_[i];
    }
  }
  if (reach_ == 0) return;
  CloseCellsWithinRadius(window);
  const Window around = ExpandWindow(window, reach_);
  for (int y = around.y0; y < around.y1; ++y) {
    for (int x = around.x0; x < around.x1; ++x) {
      // A cell inside an obstacle is never the nearest to one outside.
      if (IsObstacle(x, y) && !(IsObstacle(x - 1, y) && IsObstacle(x + 1, y) &&
                                IsObstacle(x, y - 1) && IsObstacle(x, y + 1))) {
        InflateAround(x, y, window);
      }
    }
  }
}

void CellCosts::CloseCellsWithinRadius(const Window& window) {
  const auto is_closed = [&](int x, int y) {
    return x < 0 || y < 0 || x >= width_ || y >= height_ ||
           !std::isfinite(changed_[y * width_ + x]);
  };
  for (int y = window.y0 - reach_; y < window.y1 + reach_; ++y) {
    for (int x = window.x0 - reach_; x < window.x1 + reach_; ++x) {
      if (!is_closed(x, y) || (is_closed(x - 1, y) && is_closed(x + 1, y) &&
                               is_closed(x, y - 1) && is_closed(x, y + 1)))
        continue;
      for (int v = std::max(y - reach_, window.y0);
           v < std::min(y + reach_ + 1, window.y1); ++v) {
        for (int u = std::max(x - reach_, window.x0);
             u < std::min(x + reach_ + 1, window.x1); ++u) {
          const double dx = std::max(std::abs(u - x) - 0.5, 0.0);
          const double dy = std::max(std::abs(v - y) - 0.5, 0.0);
          if (std::sqrt(dx * dx + dy * dy) < radius_)
            costs_[v * width_ + u] = INFINITY;
        }
      }
    }
  }
}

void CellCosts::InflateAround(int x, int y, const Window& window) {
  const int x0 = std::max(x - reach_, window.x0);
  const int x1 = std::min(x + reach_ + 1, window.x1);
  const int y1 = std::min(y + reach_ + 1, window.y1);
  for (int v = std::max(y - reach_, window.y0); v < y1; ++v) {
    for (int u = x0; u < x1; ++u) {
      const int squared = (u - x) * (u - x) + (v - y) * (v - y);
      if (squared > reach_ * reach_) continue;
      float& cost = costs_[v * width_ + u];
      cost = std::max(cost, inflation_[squared]);
    }
  }
}

}  // namespace replan::bench
