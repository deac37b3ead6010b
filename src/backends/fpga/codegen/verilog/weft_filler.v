// After each start, takes the rows 0 to `last_row` of a table from a stream.
module weft_filler #(
    parameter DEPTH = 2
) (
    input  wire                     clock,
    input  wire                     reset,
    input  wire                     start,
    input  wire [$clog2(DEPTH)-1:0] last_row,
    input  wire                     valid,
    output reg                      is_filling,
    output reg  [$clog2(DEPTH)-1:0] row
);
  always @(posedge clock) begin
    if (reset) begin
      is_filling <= 1'b0;
    end else if (start) begin
      is_filling <= 1'b1;
      row <= 0;
    end else if (is_filling && valid) begin
      is_filling <= row != last_row;
      row <= row + 1'b1;
    end
  end
endmodule
