/* Sines, cosines and tangents that are right at any angle. */
#ifndef PH_BASE_ANGLES_H
#define PH_BASE_ANGLES_H

#include <math.h>

#ifdef __MINGW32__
/* MinGW's own are the x87's, which knows too little of pi. These are those of Windows. */
extern double (*const ph_sin)(double) __asm__("__imp_sin");
extern double (*const ph_cos)(double) __asm__("__imp_cos");
extern double (*const ph_tan)(double) __asm__("__imp_tan");
extern float (*const ph_sinf)(float) __asm__("__imp_sinf");
extern float (*const ph_cosf)(float) __asm__("__imp_cosf");
extern float (*const ph_tanf)(float) __asm__("__imp_tanf");
#else
#define ph_sin sin
#define ph_cos cos
#define ph_tan tan
#define ph_sinf sinf
#define ph_cosf cosf
#define ph_tanf tanf
#endif

#endif
