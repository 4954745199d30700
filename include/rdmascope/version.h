#pragma once

#define RDMASCOPE_VERSION "0.1.0"
