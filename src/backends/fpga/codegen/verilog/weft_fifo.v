// A queue of 2^BITS entries. It has no `in_ready`: whoever writes keeps count of the room, as credits.
module weft_fifo #(
    parameter WIDTH = 1,
    parameter BITS = 1
) (
    input  wire             clock,
    input  wire             reset,
    input  wire [WIDTH-1:0] in,
    input  wire             in_valid,
    output reg  [WIDTH-1:0] out,
    output reg              out_valid,
    input  wire             out_ready
);
  reg [WIDTH-1:0] cells[0:(1<<BITS)-1];
  reg [BITS:0]    head, tail;
  wire            reads = head != tail && (!out_valid || out_ready);

  always @(posedge clock) begin
    if (in_valid) cells[tail[BITS-1:0]] <= in;
    if (reads) out <= cells[head[BITS-1:0]];
    if (in_valid) tail <= tail + 1'b1;
    if (reads) head <= head + 1'b1;
    out_valid <= reads || (out_valid && !out_ready);
    if (reset) {head, tail, out_valid} <= 0;
  end
endmodule
