#pragma once

#include "tools/serve/service.h"

namespace seamline::serve {

/// In Prometheus's text format. No label holds an address.
std::string metrics_of(Service& service);

}  // namespace seamline::serve
