// One column of an on-chip table, for one reader. A read takes 2 enabled cycles.
module weft_bank #(
    parameter WIDTH = 1,
    parameter DEPTH = 2
) (
    input  wire                     clock,
    input  wire                     writes,
    input  wire [$clog2(DEPTH)-1:0] written_row,
    input  wire [WIDTH-1:0]         in,
    input  wire                     enable,
    input  wire [$clog2(DEPTH)-1:0] row,
    output reg  [WIDTH-1:0]         y
);
  reg [WIDTH-1:0] cells[0:DEPTH-1];
  reg [WIDTH-1:0] read;

  always @(posedge clock) begin
    if (writes) cells[written_row] <= in;
    if (enable) begin
      read <= cells[row];
      y <= read;
    end
  end
endmodule
