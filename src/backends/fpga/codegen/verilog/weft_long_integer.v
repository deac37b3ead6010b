// a + b, a - b or a < b of 64 bits, in 2 cycles.
module weft_long_integer #(
    parameter [0:0] SUBTRACTS = 0,
    parameter [0:0] COMPARES = 0,
    parameter [0:0] SIGNED = 0
) (
    input  wire                       clock,
    input  wire [63:0]                a,
    input  wire [63:0]                b,
    output wire [(COMPARES ? 0 : 63):0] y
);
  wire [64:0] sum;
  weft_long_add #(.WIDTH(65)) add (
      .clock(clock), .a({SIGNED && a[63], a}), .b({SIGNED && b[63], b} ^ {65{SUBTRACTS}}), .carry(SUBTRACTS), .y(sum));
  wire unused = &{1'b0, sum};
  assign y = sum[(COMPARES ? 64 : 63):(COMPARES ? 64 : 0)];
endmodule
