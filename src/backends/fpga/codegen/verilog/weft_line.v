// A line buffer: `out` is `in` as it was `length` enabled cycles ago. The length, 1 to DEPTH, holds from a start.
module weft_line #(
    parameter WIDTH = 1,
    parameter DEPTH = 2
) (
    input  wire             clock,
    input  wire             start,
    input  wire             enable,
    input  wire [31:0]      length,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
  localparam BITS = $clog2(DEPTH);

  reg [WIDTH-1:0] cells[0:DEPTH-1];
  reg [WIDTH-1:0] oldest, newest;
  reg [BITS-1:0]  at;
  reg [31:0]      last;  // The register `oldest` holds one element, so the cells hold one fewer.
  reg             is_single;

  always @(posedge clock) begin
    if (enable) begin
      oldest <= cells[at];
      cells[at] <= in;
      newest <= in;
      at <= {{32 - BITS{1'b0}}, at} == last ? {BITS{1'b0}} : at + 1'b1;
    end
    if (start) begin
      at <= 0;
      is_single <= length == 1;
      last <= length == 1 ? 0 : length - 2;
    end
  end
  assign out = is_single ? newest : oldest;
endmodule
