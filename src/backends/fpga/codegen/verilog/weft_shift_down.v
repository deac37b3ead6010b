// A shift to the right that keeps, in its lowest bit, whether anything has been shifted out. It takes 3 cycles.
module weft_shift_down #(
    parameter WIDTH = 16,
    parameter X = 8
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] in,
    input  wire [X-1:0]     places,
    output reg  [WIDTH-1:0] out
);
  localparam BITS = $clog2(WIDTH + 1);
  localparam [WIDTH-1:0] ONES = {WIDTH{1'b1}};

  reg [WIDTH-1:0] held, coarse;
  reg [BITS-1:0]  bounded;
  reg [1:0]       fine;
  reg             is_inexact;
  always @(posedge clock) begin
    held <= in;
    bounded <= places[X-1:BITS] != 0 ? {BITS{1'b1}} : places[BITS-1:0];

    coarse <= held >> {bounded[BITS-1:2], 2'd0};
    is_inexact <= (held & ~(ONES << {bounded[BITS-1:2], 2'd0})) != 0;
    fine <= bounded[1:0];

    out <= coarse >> fine | {{WIDTH - 1{1'b0}}, is_inexact || (coarse[2:0] & ~(3'b111 << fine)) != 0};
  end
endmodule
