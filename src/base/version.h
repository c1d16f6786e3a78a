#pragma once

#define WHEELMATRIX_VERSION "0.1.0"
