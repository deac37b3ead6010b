// A shift to the right that keeps, in its lowest bit, whether anything has been shifted out.
module weft_shift_down #(
    parameter WIDTH = 8,
    parameter X = 8
) (
    input  wire [WIDTH-1:0] in,
    input  wire [X-1:0]     places,
    output wire [WIDTH-1:0] out
);
  wire is_inexact = (in & ~({WIDTH{1'b1}} << places)) != 0;
  assign out = in >> places | {{WIDTH - 1{1'b0}}, is_inexact};
endmodule
