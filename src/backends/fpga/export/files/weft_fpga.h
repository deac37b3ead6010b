/* The host library of a design that Weft has exported. It is C11, and needs only libm. */
#ifndef WEFT_FPGA_H
#define WEFT_FPGA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a board's driver provides. Each function gets `context`, and those that return an int give 0 for success. */
typedef struct {
  void* context;
  /* The design's AXI4-Lite port. */
  void (*write_register)(void* context, uint32_t address, uint32_t value);
  uint32_t (*read_register)(void* context, uint32_t address);
  /* A DMA transfer to s_axis_host, and one from m_axis_host. A last beat that is not full is filled up with any bytes,
     or cut. They return when all bytes have crossed. */
  int (*send)(void* context, const void* bytes, size_t count);
  int (*receive)(void* context, void* bytes, size_t count);
  /* Returns when `irq` is high, or bit 31 of register 0 is set. To give up, after a time or on Ctrl-C, return 1. */
  int (*wait)(void* context);
} weft_board;

/* Packed, little-endian elements in row-major order. A bool is a byte, and a complex array has a last axis of 2. */
typedef struct {
  void* data;
  int64_t extents[8];
} weft_array;

/* A float parameter takes `real`, and any other `whole`. */
typedef struct {
  const char* name;
  double real;
  int64_t whole;
} weft_parameter;

typedef struct weft_design weft_design;

/* Runs the program once. The inputs and the outputs are in the order of report.md. Parameters that are left out keep
   their defaults. Each output's data is from malloc, for the caller to free. Warnings go to standard error.

   Returns 0, or else 1 with the cause in `error`. The outputs are then null, and the design has been reset. */
int weft_run(const weft_design* design, const weft_board* board, const weft_parameter* parameters,
             size_t parameter_count, const weft_array* inputs, weft_array* outputs, char error[256]);

/* The rest describes a design to `weft_run`. */

typedef struct {
  char kind; /* 'b', 'i', 'u' or 'f'. */
  uint8_t size;
} weft_type;

/* One of the sequencer's registers, or a constant. */
typedef struct {
  weft_type type;
  int32_t place; /* -1 for a constant. */
  uint64_t bits; /* The constant, or a parameter's default. */
  const char* name;
} weft_value;

typedef struct {
  const char* name;
  weft_type type;
  int rank;
  weft_value extents[8]; /* Extents with one name must be equal. */
  int is_read;
  const void* constant; /* Null for an input. */
} weft_given;

typedef enum { WEFT_IDLE, WEFT_RECEIVE, WEFT_SEND, WEFT_WARN, WEFT_FAIL, WEFT_MATHS } weft_kind;

typedef struct {
  weft_kind kind;
  const weft_value* arguments;
  int argument_count;
  const char* message; /* Each {} stands for the next argument. */
  int output;
  weft_type type; /* Of that output's elements. */
  double (*function)(double, double);
  int32_t reply;
} weft_request;

struct weft_design {
  const weft_value* parameters;
  int parameter_count;
  const weft_given* given;
  int given_count;
  const weft_request* requests;
  int request_count;
  int output_count;
};

#ifdef __cplusplus
}
#endif
#endif
