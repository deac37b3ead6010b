#include "weft_fpga.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTROL = 0, GO_ON = 1, RESET = 2, ERROR_SIZE = 256 };

typedef struct {
  const weft_design* design;
  const weft_board* board;
  const weft_array* inputs;
  weft_array* outputs;
  char* error;
} run;

static int fail(const run* self, const char* cause, const char* name) {
  snprintf(self->error, ERROR_SIZE, "%s%s", cause, name);
  return 1;
}

static void control(const run* self, uint32_t command) {
  self->board->write_register(self->board->context, CONTROL, command);
}

static void set(const run* self, int32_t place, uint64_t bits) {
  self->board->write_register(self->board->context, 8 + 8 * (uint32_t)place, (uint32_t)bits);
  self->board->write_register(self->board->context, 12 + 8 * (uint32_t)place, (uint32_t)(bits >> 32));
}

static uint64_t get(const run* self, const weft_value* value) {
  if (value->place < 0) return value->bits;
  const uint32_t address = 8 + 8 * (uint32_t)value->place;
  const uint64_t low = self->board->read_register(self->board->context, address);
  return value->type.size < 8 ? low
                              : low | (uint64_t)self->board->read_register(self->board->context, address + 4) << 32;
}

static double to_real(weft_type type, uint64_t bits) {
  const union {
    uint64_t bits;
    double wide;
    float narrow;
  } both = {bits};
  return type.size == 8 ? both.wide : both.narrow;
}

static uint64_t from_real(weft_type type, double real) {
  union {
    uint64_t bits;
    double wide;
    float narrow;
  } both = {0};
  if (type.size == 8)
    both.wide = real;
  else
    both.narrow = (float)real;
  return both.bits;
}

static int64_t with_sign(weft_type type, uint64_t bits) {
  const uint64_t sign = type.kind == 'i' ? (uint64_t)1 << (8 * type.size - 1) : 0;
  return (int64_t)((bits ^ sign) - sign);
}

static int set_parameters(const run* self, const weft_parameter* given, size_t count) {
  const weft_value* const known = self->design->parameters;
  for (int k = 0; k < self->design->parameter_count; ++k) {
    if (known[k].place >= 0) set(self, known[k].place, known[k].bits);
  }
  for (; count > 0; ++given, --count) {
    int k = 0;
    while (k < self->design->parameter_count && strcmp(known[k].name, given->name) != 0) ++k;
    if (k == self->design->parameter_count) return fail(self, "there is no parameter ", given->name);
    const weft_type type = known[k].type;
    const uint64_t whole = (uint64_t)given->whole & UINT64_MAX >> (type.kind == 'b' ? 63 : 64 - 8 * type.size);
    if (type.kind != 'f' && with_sign(type, whole) != given->whole)
      return fail(self, "the value is out of range for ", given->name);
    if (known[k].place >= 0) set(self, known[k].place, type.kind == 'f' ? from_real(type, given->real) : whole);
  }
  return 0;
}

/* The extent that the first input to name it has. */
static int64_t extent_of(const run* self, const weft_value* extent) {
  const weft_array* input = self->inputs;
  for (const weft_given* each = self->design->given; extent->name != NULL; ++each) {
    if (each->constant != NULL) continue;
    for (int axis = 0; axis < each->rank; ++axis) {
      if (each->extents[axis].name != NULL && strcmp(each->extents[axis].name, extent->name) == 0)
        return input->extents[axis];
    }
    ++input;
  }
  return (int64_t)extent->bits;
}

static int set_extents(const run* self) {
  const weft_array* input = self->inputs;
  for (int k = 0; k < self->design->given_count; ++k) {
    const weft_given* const each = &self->design->given[k];
    if (each->constant != NULL) continue;
    for (int axis = 0; axis < each->rank; ++axis) {
      const weft_value* const extent = &each->extents[axis];
      if (input->extents[axis] < 0 || input->extents[axis] != extent_of(self, extent))
        return fail(self, "the shape does not suit the input ", each->name);
      if (extent->place >= 0) set(self, extent->place, (uint64_t)input->extents[axis]);
    }
    ++input;
  }
  return 0;
}

static int send_given(const run* self) {
  const weft_array* input = self->inputs;
  control(self, GO_ON);
  for (int k = 0; k < self->design->given_count; ++k) {
    const weft_given* const each = &self->design->given[k];
    const void* const data = each->constant != NULL ? each->constant : input++->data;
    size_t bytes = each->is_read ? each->type.size : 0;
    for (int axis = 0; axis < each->rank; ++axis) bytes *= (size_t)extent_of(self, &each->extents[axis]);
    if (bytes > 0 && self->board->send(self->board->context, data, bytes) != 0)
      return fail(self, "the board has not taken ", each->name);
  }
  return 0;
}

static int receive_output(const run* self, const weft_request* request) {
  weft_array* const output = &self->outputs[request->output];
  size_t bytes = request->type.size;
  for (int axis = 0; axis < request->argument_count; ++axis) {
    output->extents[axis] = (int64_t)get(self, &request->arguments[axis]);
    bytes *= (size_t)output->extents[axis];
  }
  if ((output->data = malloc(bytes + 1)) == NULL) return fail(self, "out of memory", "");
  control(self, GO_ON);
  return bytes > 0 && self->board->receive(self->board->context, output->data, bytes) != 0
             ? fail(self, "the board has not given an output", "")
             : 0;
}

static void format_message(const run* self, const weft_request* request) {
  const weft_value* detail = request->arguments;
  size_t used = 0;
  for (const char* text = request->message; *text != 0 && used + 32 < ERROR_SIZE; ++text) {
    if (strncmp(text, "{}", 2) != 0 || detail == request->arguments + request->argument_count) {
      self->error[used++] = *text;
      continue;
    }
    const uint64_t bits = get(self, detail);
    used += (size_t)(detail->type.kind == 'f' ? snprintf(self->error + used, 32, "%g", to_real(detail->type, bits))
                     : detail->type.kind == 'i'
                         ? snprintf(self->error + used, 32, "%" PRId64, with_sign(detail->type, bits))
                         : snprintf(self->error + used, 32, "%" PRIu64, bits));
    ++detail;
    ++text;
  }
  self->error[used] = 0;
}

static void compute(const run* self, const weft_request* request) {
  const weft_value* const first = request->arguments;
  const double a = to_real(first->type, get(self, first));
  const double b = request->argument_count > 1 ? to_real(first->type, get(self, first + 1)) : 0;
  set(self, request->reply, from_real(first->type, request->function(a, b)));
}

static int serve(const run* self) {
  for (control(self, GO_ON);;) {
    if (self->board->wait(self->board->context) != 0)
      return fail(self, "the board has given up waiting for the design", "");
    const uint32_t number = self->board->read_register(self->board->context, CONTROL) & 0x7fffffff;
    if (number >= (uint32_t)self->design->request_count) return fail(self, "the board holds another design", "");
    const weft_request* const request = &self->design->requests[number];
    if (request->kind == WEFT_IDLE) return 0;
    if (request->kind == WEFT_RECEIVE || request->kind == WEFT_SEND) {
      if ((request->kind == WEFT_RECEIVE ? send_given(self) : receive_output(self, request)) != 0) return 1;
      continue;
    }
    if (request->kind == WEFT_MATHS)
      compute(self, request);
    else
      format_message(self, request);
    if (request->kind == WEFT_FAIL) return 1;
    if (request->kind == WEFT_WARN) fprintf(stderr, "%s\n", self->error);
    control(self, GO_ON);
  }
}

int weft_run(const weft_design* design, const weft_board* board, const weft_parameter* parameters,
             size_t parameter_count, const weft_array* inputs, weft_array* outputs, char error[256]) {
  const run self = {design, board, inputs, outputs, error};
  memset(outputs, 0, sizeof *outputs * (size_t)design->output_count);
  const int has_failed = (board->wait(board->context) != 0 && fail(&self, "the design is not idle", "")) ||
                         set_parameters(&self, parameters, parameter_count) || set_extents(&self) || serve(&self);
  if (!has_failed) return error[0] = 0;
  control(&self, RESET);
  for (int k = 0; k < design->output_count; ++k) {
    free(outputs[k].data);
    outputs[k].data = NULL;
  }
  return 1;
}
