// Takes a core's stream, and writes the total of each of its leaves, in the order that the language defines.
//
// A leaf ends after `leaf` elements, or with its line, which has `line`. Element k of it goes to lane k & last_lane.
// Then the upper half of the lanes is joined to the lower half, until one is left. The lanes also hide the latency of
// the operator, which is outside: `y` is the result for `a` and `b` as they were LATENCY cycles ago.
module weft_reducer #(
    parameter BITS = 8,
    parameter LATENCY = 1,
    parameter [63:0] IDENTITY = 0
) (
    input  wire             clock,
    input  wire             reset,
    input  wire             start,
    input  wire [31:0]      leaf,
    input  wire [31:0]      line,
    input  wire [4:0]       last_lane,
    input  wire [BITS+63:0] in,  // {the address of the first total, value}
    input  wire             in_valid,
    output wire             in_ready,
    output reg  [63:0]      a,
    output reg  [63:0]      b,
    input  wire [63:0]      y,
    output reg  [BITS+64:0] write,
    output wire             is_busy
);
  reg [63:0]     partials[0:31];
  reg [31:0]     is_used, is_due;  // By lane: whether it has had an element, and whether a result is on its way.
  reg [4:0]      lane, half;
  reg [31:0]     in_leaf, in_line;
  reg [BITS-1:0] address, leaves;
  reg            is_folding;

  wire [4:0] partner = lane | half;
  wire       is_settled = !is_due[lane] && !is_due[partner];
  wire       takes = in_valid && in_ready;
  wire       folds = is_folding && half != 0 && is_settled;
  wire       ends = is_folding && half == 0 && is_settled;
  wire       issues = takes || (folds && is_used[partner]);
  wire [31:0] issued = {31'd0, issues} << lane;
  assign in_ready = !is_folding && !is_due[lane];
  assign is_busy  = is_folding;

  reg  [LATENCY:0] was_issued;
  wire [4:0]       target;
  weft_delay #(.WIDTH(5), .DEPTH(LATENCY + 1)) targets (.clock(clock), .in(lane), .out(target));

  always @(posedge clock) begin
    a <= is_used[lane] ? partials[lane] : IDENTITY;
    b <= is_folding ? partials[partner] : in[63:0];
    was_issued <= {was_issued[LATENCY-1:0], issues};
    if (was_issued[LATENCY]) partials[target] <= y;
    is_used <= is_used | issued;
    is_due <= is_due & ~({31'd0, was_issued[LATENCY]} << target) | issued;

    if (takes) begin
      address <= in[64+:BITS];
      lane <= (lane + 1'b1) & last_lane;
      in_leaf <= in_leaf - 1'b1;
      in_line <= in_line == 1 ? line : in_line - 1'b1;
      if (in_leaf == 1 || in_line == 1) {is_folding, lane, half} <= {1'b1, 5'd0, last_lane & ~(last_lane >> 1)};
    end
    if (folds) {lane, half} <= lane + 1'b1 == half ? {5'd0, half >> 1} : {lane + 1'b1, half};

    write <= ends ? {1'b1, address + leaves, partials[0]} : 0;
    if (ends) {is_folding, is_used, in_leaf, leaves} <= {33'd0, leaf, leaves + 1'b1};
    if (start) {in_leaf, in_line, leaves} <= {leaf, line, {BITS{1'b0}}};
    if (reset) {is_folding, is_used, is_due, lane, half, was_issued} <= 0;
  end
endmodule
