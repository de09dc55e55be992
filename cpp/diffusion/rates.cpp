#include "diffusion/rates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace casehard {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

Rates::Rates(const Discretization& mesh, const Material& material, const Kirchhoff& kirchhoff)
    : mesh_(mesh),
      material_(material),
      kirchhoff_(kirchhoff),
      slowing_(mesh.surface.size()),
      phi_(Eigen::ArrayXd::Zero(mesh.slots() + 2 * kLanes)),
      inflow_(Eigen::ArrayXd::Zero(mesh.tiny_cells_at_surface ? mesh.slots() : 0)),
      work_(mesh.tiny_cells.nodes().size()) {}

double Rates::limit(double celsius) const {
  if (leg_->atmosphere == Atmosphere::kGas && !material_.saturation) return kInfinity;
  return material_.acm(std::max(celsius, leg_->hottest_before)) - kirchhoff_.middle();
}

void Rates::begin(const Leg& leg, double lowest_carbon, State& state) {
  leg_ = &leg;
  if (leg.atmosphere == Atmosphere::kBoost && std::isinf(leg.flux)) {
    const double acm = limit(leg.celsius.start);
    for (const SurfaceNode& node : mesh_.surface) {
      const double lift = std::max(0.0, acm - state.carbon[node.slot]);
      state.carbon[node.slot] += lift;
      state.uptake += lift * mesh_.mass[node.slot];
    }
  }

  lean_diffusivity_ = material_.diffusivity(lowest_carbon, leg.celsius.highest());
  diffusivity_ = largest_diffusivity(state);
  const double diffusion_rate = diffusivity_ * mesh_.tiny_cells.spectral_radius();

  // A surface that follows the gas faster than this is as good as fixed. Slowing it to this rate
  // moves no steady state, and keeps a huge beta from making the steps costly.
  const double fastest = std::max(2 * diffusion_rate, 2000 / leg.seconds);
  const double beta = leg.atmosphere == Atmosphere::kGas ? material_.beta : 0;
  transfer_rate_ = std::min(beta * mesh_.largest_exposure, fastest);
  for (std::size_t k = 0; k < slowing_.size(); ++k) {
    slowing_[k] = fastest / std::max(fastest, beta * mesh_.surface[k].exposure);
  }
  can_saturate_ = leg.atmosphere == Atmosphere::kBoost ||
                  (leg.atmosphere == Atmosphere::kGas &&
                   leg.equilibrium.highest() - kirchhoff_.middle() > limit(leg.celsius.lowest()));
  closing_rate_ = std::max((diffusion_rate + transfer_rate_) / 2, 25 / leg.seconds);
}

// Every law is monotonic in carbon, or so nearly that the margin in spectral_radius covers it.
double Rates::largest_diffusivity(const State& state) const {
  const double richest = std::max(leg_->ceiling, state.carbon.maxCoeff() + kirchhoff_.middle());
  return std::max(lean_diffusivity_, material_.diffusivity(richest, leg_->celsius.highest()));
}

double Rates::spectral_radius(const State& state) const {
  const double diffusion_rate = largest_diffusivity(state) * mesh_.tiny_cells.spectral_radius();
  return std::max(1.02 * diffusion_rate + transfer_rate_, can_saturate_ ? 2 * closing_rate_ : 0);
}

Surface Rates::surface_at(double fraction) const {
  const bool gas = leg_->atmosphere == Atmosphere::kGas;
  return {gas ? material_.beta : 0, leg_->equilibrium.at(fraction) - kirchhoff_.middle(),
          gas ? 0 : leg_->flux, can_saturate_ ? limit(leg_->celsius.at(fraction)) : kInfinity,
          closing_rate_};
}

void Rates::diffuse(double fraction, const State& state, State& rate) {
  ++evaluations_;
  kirchhoff_.set_temperature(leg_->celsius.at(fraction));
  kirchhoff_.apply(state.carbon.data(), phi_.data() + kLanes, mesh_.slots());
  mesh_.stencil.apply(phi_.data() + kLanes, rate.carbon.data());
  mesh_.tiny_cells.smooth(rate.carbon.data(), work_.data());
  rate.uptake = 0;
}

void Rates::evaluate(double seconds, const State& state, State& rate) {
  const double fraction = seconds / leg_->seconds;
  diffuse(fraction, state, rate);
  if (leg_->atmosphere == Atmosphere::kClosed) return;
  rate.uptake = add_inflow(surface_at(fraction), state, rate);
}

void Rates::linearize(double seconds, const State& state, State& rate, Jacobian& jacobian,
                      State& drift) {
  const double fraction = seconds / leg_->seconds;
  const Index slots = mesh_.slots();
  diffuse(fraction, state, rate);
  kirchhoff_.diffusivity(state.carbon.data(), phi_.data() + kLanes, slots);
  jacobian.lower = mesh_.to_previous * phi_.segment(kLanes - 1, slots);
  jacobian.upper = mesh_.to_next * phi_.segment(kLanes + 1, slots);
  jacobian.diagonal = -(mesh_.to_previous + mesh_.to_next) * phi_.segment(kLanes, slots);
  jacobian.uptake.setZero();

  if (leg_->atmosphere != Atmosphere::kClosed) {
    const Surface surface = surface_at(fraction);
    regimes_.resize(mesh_.surface.size());
    for (std::size_t k = 0; k < regimes_.size(); ++k) {
      const SurfaceNode& node = mesh_.surface[k];
      const int slot = node.slot;
      regimes_[k] =
          surface.choice(node.exposure, slowing_[k], state.carbon[slot], rate.carbon[slot])
              .regime();
      // Within a regime, the rate is linear in the sealed rate and in the node's own carbon.
      const double by_sealed = Surface::Choice{slowing_[k], 0, 1}.rate(regimes_[k]);
      const double by_carbon =
          Surface::Choice{-slowing_[k] * node.exposure * surface.beta, -surface.closing_rate, 0}
              .rate(regimes_[k]);
      const auto update = [&](double& entry, Index column, double own) {
        const double before = std::exchange(entry, by_sealed * entry + own);
        if (0 <= column && column < slots)
          jacobian.uptake[column] += node.inertia * (entry - before);
      };
      update(jacobian.lower[slot], slot - 1, 0);
      update(jacobian.diagonal[slot], slot, by_carbon);
      update(jacobian.upper[slot], slot + 1, 0);
    }
    rate.uptake = add_inflow(surface, state, rate);
  }

  if (leg_->celsius.start == leg_->celsius.end && leg_->potential.start == leg_->potential.end) {
    for_each_field([](auto& change) { change *= 0; }, drift);
    return;
  }
  const double instant = 1e-6 * leg_->seconds;
  evaluate(seconds + instant, state, drift);
  for_each_field([&](auto& later, auto& now) { later = (later - now) * (1 / instant); }, drift,
                 rate);
}

double Rates::switching_error(double seconds, double size, const State& end, State& scratch) {
  if (!can_saturate_) return 0;
  diffuse(seconds / leg_->seconds, end, scratch);
  const Surface surface = surface_at(seconds / leg_->seconds);
  double error = 0;
  for (std::size_t k = 0; k < mesh_.surface.size(); ++k) {
    const SurfaceNode& node = mesh_.surface[k];
    const double carbon = end.carbon[node.slot];
    const auto choice =
        surface.choice(node.exposure, slowing_[k], carbon, scratch.carbon[node.slot]);
    if (choice.regime() == regimes_[k]) continue;
    // A wrong flux F for a time t moves the surface by about F sqrt(t / D).
    const double flux = std::abs(choice.rate() - choice.rate(regimes_[k])) / node.exposure;
    const double moved = 0.5 * flux * std::sqrt(size / diffusivity_);
    const bool held_at_acm = regimes_[k] == Surface::kClosing;
    error = std::max(error, held_at_acm ? moved : std::min(moved, std::abs(carbon - surface.acm)));
  }
  return error;
}

double Rates::add_inflow(const Surface surface, const State& state, State& rate) {
  const double* carbon = state.carbon.data();
  const double* slowing = slowing_.data();
  double* rates = rate.carbon.data();
  double total = 0;
  const auto visit = [&](const auto& pick, const auto& store) {
    for (std::size_t k = 0; k < mesh_.surface.size(); ++k) {
      const SurfaceNode& node = mesh_.surface[k];
      const double sealed = rates[node.slot];
      const double actual =
          pick(surface.choice(node.exposure, slowing[k], carbon[node.slot], sealed), k);
      const double inflow = node.inertia * (actual - sealed);
      total += inflow;
      store(node.slot, actual, inflow);
    }
  };
  const auto freely = [](const Surface::Choice& choice, std::size_t) { return choice.rate(); };
  const auto directly = [&](int slot, double actual, double) { rates[slot] = actual; };
  if (mesh_.is_chain()) {
    visit([&](const Surface::Choice& choice, std::size_t k) { return choice.rate(regimes_[k]); },
          directly);
  } else if (mesh_.tiny_cells_at_surface) {
    visit(freely,
          [&](int slot, double, double inflow) { inflow_[slot] = inflow / mesh_.mass[slot]; });
    mesh_.tiny_cells.smooth(inflow_.data(), work_.data());
    const auto add = [&](int slot) { rates[slot] += std::exchange(inflow_[slot], 0); };
    for (const SurfaceNode& node : mesh_.surface) add(node.slot);
    for (const int slot : mesh_.tiny_cells.nodes()) add(slot);
  } else {
    visit(freely, directly);
  }
  return total;
}

}  // namespace casehard
