// One axis of the scan: counts from -LEAD to `last`, and round again.
module weft_axis #(
    parameter integer LEAD = 0
) (
    input  wire        clock,
    input  wire        start,
    input  wire        steps,
    input  wire [31:0] last,
    output reg  [31:0] position,
    output wire        is_last
);
  assign is_last = position == last;
  always @(posedge clock) if (start || steps) position <= start || is_last ? -LEAD : position + 1;
endmodule
