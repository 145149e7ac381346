/* float16 and bfloat16, held as their bits. Narrowing rounds once, to nearest even. */
#ifndef PH_BASE_HALF_H
#define PH_BASE_HALF_H

#include <stdint.h>

float ph_float16_to_float(uint16_t bits);
float ph_bfloat16_to_float(uint16_t bits);
uint16_t ph_float16_from_double(double value);
uint16_t ph_bfloat16_from_double(double value);

#endif
