// Runs a program's steps, one instruction at a time. Weft's design/code.hpp tells what the instructions do.
//
// The instructions and the registers are in memories outside, each of which answers in a cycle. So is the arithmetic:
// `y` must be the result for `operation` on a, b and c from `latency` cycles after they are there.
module weft_sequencer #(
    parameter FIELD = 8,
    parameter WIDTH = 32,
    parameter BITS = 8
) (
    input  wire                clock,
    input  wire                reset,
    output reg  [FIELD-1:0]    counter,
    input  wire [4*FIELD+9:0]  instruction,
    output wire [FIELD-1:0]    read_at,
    input  wire [63:0]         read,
    output reg                 writes,
    output reg  [FIELD-1:0]    target,
    output reg  [63:0]         result,

    output reg  [9:0]          operation,
    output reg  [63:0]         a,
    output reg  [63:0]         b,
    output reg  [63:0]         c,
    input  wire [7:0]          latency,
    input  wire [63:0]         y,

    output wire [BITS-1:0]     read_address,
    input  wire [WIDTH-1:0]    read_value,
    output reg  [BITS+WIDTH:0] write,

    output reg                 sets,    // Argument number `target` becomes a.
    output reg                 starts,  // Unit number `unit` does.
    output reg  [FIELD-1:0]    unit,
    input  wire                is_any_busy,
    output reg                 is_waiting,  // For the host, with request number `target`.
    input  wire                resumes
);
  localparam [9:0] ASK = 0, JUMP_UNLESS = 1, STORE = 2, SET = 3, MOVE = 4, LOAD = 5, RUN = 6, MULTIPLY = 7, DIVIDE = 8;
  // A unit shows that it is busy within so many cycles, and its last write is then on its way for fewer.
  localparam [7:0] SETTLING = 5;

  // One bit is set: the instruction is fetched, each of three operands is asked for, the last arrives, and it runs.
  reg  [5:0] phase;
  reg  [7:0] timer;
  reg        is_due, multiplies, divides, is_loading;
  wire       is_serial_busy;
  wire [63:0] serial;
  weft_serial #(.WIDTH(64)) serial_unit (
      .clock(clock), .reset(reset), .multiplies(multiplies), .divides(divides), .a(a), .b(b), .y(serial),
      .is_busy(is_serial_busy));

  wire is_serial = operation == MULTIPLY || operation == DIVIDE;
  wire ends = phase[5] && is_due && !is_any_busy && !is_serial_busy && !is_waiting;
  assign read_at = phase[1] ? instruction[2*FIELD+:FIELD] :
                   phase[2] ? instruction[FIELD+:FIELD] : instruction[0+:FIELD];
  assign read_address = is_loading ? a[BITS-1:0] : 0;

  reg [7:0] cycles;
  always @(posedge clock) begin
    phase <= {phase[4] || (phase[5] && !ends), phase[3:0], ends};
    if (phase[1]) {operation, target, unit} <= {instruction[3*FIELD+:FIELD+10], instruction[2*FIELD+:FIELD]};
    if (phase[2]) a <= read;
    if (phase[3]) b <= read;
    if (phase[4]) c <= read;

    cycles <= operation == RUN ? SETTLING : operation == LOAD ? 8'd2 : is_serial ? 8'd1 : latency;
    timer <= phase[4] ? cycles : timer - 1'b1;
    is_due <= phase[4] ? cycles == 0 : is_due || timer == 1;
    is_loading <= phase[3] && operation == LOAD;
    {sets, starts} <= {phase[4] && operation == SET, phase[4] && operation == RUN};
    {multiplies, divides} <= {phase[4] && operation == MULTIPLY, phase[4] && operation == DIVIDE};
    write <= phase[4] && operation == STORE ? {1'b1, a[BITS-1:0], b[WIDTH-1:0]} : 0;
    is_waiting <= is_waiting ? !resumes : phase[4] && operation == ASK;

    result <= operation == MOVE ? a : operation == LOAD ? {{64 - WIDTH{1'b0}}, read_value} : is_serial ? serial : y;
    writes <= ends && operation >= MOVE;
    if (ends) counter <= operation == JUMP_UNLESS && !a[0] ? target : counter + 1'b1;
    if (reset) {phase, counter, is_waiting, writes, sets, starts, multiplies, divides} <= {6'd1, {FIELD + 6{1'b0}}};
  end
endmodule
