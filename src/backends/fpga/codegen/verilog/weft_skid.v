// The skid buffer at the end of a pipeline that never stops. An element may enter the pipeline only while `has_room`,
// which holds a place for it here. So a stall at the output reaches the input alone, and no stage between has an
// enable.
module weft_skid #(
    parameter WIDTH = 1,
    parameter BITS = 3  // It holds 2^BITS elements, which should be some more than the pipeline does.
) (
    input  wire             clock,
    input  wire             reset,
    output reg              has_room,
    input  wire             enters,
    input  wire             leaves,   // An element comes to the pipeline's end.
    input  wire             is_kept,  // If it is not, its place is free again.
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out,      // Zero unless it is valid.
    output wire             out_valid,
    input  wire             out_ready,
    output wire             is_empty
);
  wire [WIDTH-1:0] oldest;
  weft_fifo #(.WIDTH(WIDTH), .BITS(BITS)) queue (
      .clock(clock), .reset(reset), .in(in), .in_valid(leaves && is_kept), .out(oldest), .out_valid(out_valid),
      .out_ready(out_ready));
  assign out = out_valid ? oldest : 0;

  // The count and `has_room` each lag by a cycle, for which three places stay spare.
  localparam [BITS:0] MOST = (1 << BITS) - 3;
  reg [BITS:0] held;
  reg          has_entered, has_dropped, has_gone;
  assign is_empty = held == 0 && !has_entered;
  always @(posedge clock) begin
    {has_entered, has_dropped, has_gone} <= {enters, leaves && !is_kept, out_valid && out_ready};
    held <= held + {{BITS{1'b0}}, has_entered} - {{BITS{1'b0}}, has_dropped} - {{BITS{1'b0}}, has_gone};
    has_room <= held < MOST;
    if (reset) {held, has_entered, has_dropped, has_gone} <= 0;
  end
endmodule
