// Unsigned a / b, in WIDTH cycles. With b = 0, every bit is set.
module weft_divide #(
    parameter WIDTH = 32
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] a,
    input  wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] y
);
  wire [WIDTH-1:0] unused_remainder;
  weft_long_division #(.WIDTH(WIDTH), .STEPS(WIDTH)) division (
      .clock(clock), .high({WIDTH{1'b0}}), .low(a), .divisor(b), .quotient(y),
      .remainder(unused_remainder));
endmodule
