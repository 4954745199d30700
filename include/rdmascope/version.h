#pragma once

#define RDMASCOPE_VERSION "0.2.0"
