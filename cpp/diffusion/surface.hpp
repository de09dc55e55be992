#pragma once

#include <algorithm>

namespace casehard {

// The atmosphere at one instant.
//
// A surface node has three possible rates of change. It is open to the atmosphere, unless that
// would take it past Acm. Then it closes on Acm as fast as the steps allow, but it never loses
// carbon to do so: at the least it has the sealed rate, which diffusion alone gives.
struct Surface {
  enum Regime { kOpen, kClosing, kSealed };

  struct Choice {
    double open, closing, sealed;

    double rate() const { return std::min(open, std::max(sealed, closing)); }
    Regime regime() const {
      return rate() == open ? kOpen : closing >= sealed ? kClosing : kSealed;
    }
    double rate(Regime in) const { return in == kOpen ? open : in == kClosing ? closing : sealed; }
  };

  // `slowing` is 1, but for a transfer too fast to be worth following.
  Choice choice(double exposure, double slowing, double carbon, double sealed) const {
    return {slowing * (sealed + exposure * (flux + beta * (equilibrium - carbon))),
            closing_rate * (acm - carbon), sealed};
  }

  double beta, equilibrium;  // of a gas
  double flux;               // of a boost
  double acm;
  double closing_rate;  // in 1/s
};

}  // namespace casehard
