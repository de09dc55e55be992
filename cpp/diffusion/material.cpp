#include "diffusion/material.hpp"

#include <algorithm>
#include <cmath>

namespace casehard {
namespace {

constexpr double kGasConstant = 0.008314;  // kJ/(mol K)

// Agren, Scripta Metall. 20 (1986), in the site fraction y of carbon.
LawTerms agren(double carbon) {
  const double y = (carbon / 12.011) / ((100 - carbon) / 55.845);
  const double kelvins = 17767 - 26436 * y;
  return {0.453, 0.453 * 8339.9 * y * (1 - y), 2.221e-4 * kelvins, kelvins};
}

// Tibbetts, J. Appl. Phys. 51 (1980); energies in cal/mol.
LawTerms tibbetts(double carbon, double factor) {
  return {47 * factor, 0, -1.6 * carbon, (37000 - 6600 * carbon) / 1.987};
}

// Neumann and Person's activity ratio as the carburizing papers print it, misprinted nickel term
// included. It serves only to reproduce them.
double papers_factor(const Alloy& a) {
  return 1 + (0.15 + 0.033 * a.Si) * a.Si - 0.0365 * a.Mn - (0.13 - 0.0055 * a.Cr) * a.Cr +
         (0.03 - 0.03365 * a.Ni) * a.Ni - (0.025 - 0.01 * a.Mo) * a.Mo -
         (0.03 - 0.02 * a.Al) * a.Al - (0.016 + 0.0014 * a.Cu) * a.Cu - (0.22 - 0.01 * a.V) * a.V;
}

// Lee, Matlock and Van Tyne, ISIJ Int. 51 (2011); the prefactor is in cm^2/s.
LawTerms lee(double carbon, const Alloy& a) {
  const double prefactor = 0.146 - 0.036 * carbon * (1 - 1.075 * a.Cr) - 0.0315 * a.Mn +
                           0.0509 * a.Si - 0.0085 * a.Ni + 0.3031 * a.Mo - 0.0520 * a.Al;
  const double energy = 144.3 - 15.0 * carbon + 0.37 * carbon * carbon - 4.3663 * a.Mn +
                        4.0507 * a.Si - 1.2407 * a.Ni + 7.7260 * a.Cr + 12.1266 * a.Mo -
                        6.7886 * a.Al;
  return {100 * prefactor, 0, 0, energy / kGasConstant};
}

LawTerms unscaled_terms(const Material& material, double carbon) {
  const Arrhenius& own = material.arrhenius;
  switch (material.law) {
    case Law::kAgren:
      return agren(carbon);
    case Law::kTibbetts:
      return tibbetts(carbon, 1);
    case Law::kTibbettsAlloy:
      return tibbetts(carbon, papers_factor(material.alloy));
    case Law::kLee:
      return lee(carbon, material.alloy);
    default:
      return {own.prefactor, 0, own.carbon_exponent * carbon,
              (own.energy + own.energy_per_carbon * carbon) / kGasConstant};
  }
}

}  // namespace

LawTerms Material::terms(double carbon) const {
  LawTerms scaled = unscaled_terms(*this, carbon);
  scaled.constant *= diffusivity_scale;
  scaled.over_kelvin *= diffusivity_scale;
  return scaled;
}

double Material::diffusivity(double carbon, double celsius) const {
  const LawTerms t = terms(carbon);
  const double inverse = 1 / (celsius + kZeroCelsius);
  return (t.constant + t.over_kelvin * inverse) * std::exp(t.log - t.kelvins * inverse);
}

// Gunnarson's alloy factor.
double Material::equilibrium(double potential) const {
  const double actual = std::max(0.0, potential + potential_offset);
  if (!alloy_factor) return actual;
  const Alloy& a = alloy;
  const double decades = 0.055 * a.Si - 0.013 * a.Mn - 0.040 * a.Cr + 0.014 * a.Ni - 0.013 * a.Mo;
  return actual * std::exp(-std::log(10.0) * decades);
}

// A fit to the mc_fe 2.059 database (E. Povoden-Karadeniz, ODbL), cementite only, 800-1050 C.
double Material::acm(double celsius) const {
  const double u = (celsius - 900) / 100;
  return 1.224 + 0.297 * u + 0.012 * u * u - alloy.Cr * (0.124 - 0.038 * u) - 0.015 * alloy.Ni -
         0.013 * alloy.Mn;
}

}  // namespace casehard
