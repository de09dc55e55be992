#pragma once

#include <algorithm>
#include <cmath>

#include "diffusion/schedule.hpp"

namespace casehard {

// How one load strays from the nominal. A scatter study has thousands, so they are made here, where
// that costs less than solving them.
struct Shift {
  double celsius, potential;
  double log_beta, log_diffusivity, potential_offset;
  double C, Si, Mn, Cr, Ni, Mo;

  Recipe of(Recipe recipe) const {
    for (Stage& stage : recipe.stages)
      stage.celsius = {stage.celsius.start + celsius, stage.celsius.end + celsius};
    return recipe;
  }

  Material of(Material material) const {
    material.beta *= std::exp(log_beta);
    material.diffusivity_scale *= std::exp(log_diffusivity);
    material.potential_offset += potential + potential_offset;
    const auto add = [](double& content, double change) {
      content = std::max(content + change, 0.0);
    };
    add(material.alloy.C, C);
    add(material.alloy.Si, Si);
    add(material.alloy.Mn, Mn);
    add(material.alloy.Cr, Cr);
    add(material.alloy.Ni, Ni);
    add(material.alloy.Mo, Mo);
    return material;
  }
};

}  // namespace casehard
