// a * b with no rounding, in the form that weft_pack takes. The product takes 2 cycles, and the rest none.
module weft_exact_product #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire           clock,
    input  wire           enable,
    input  wire [E+M:0]   a,
    input  wire [E+M:0]   b,
    output reg  [2*M+1:0] product,
    output wire           sign,
    output wire [E+2:0]   exponent,
    output wire           is_zero,
    output wire           is_infinite,
    output wire           is_nan
);
  localparam integer OFFSET = (1 << (E - 1)) - 2;  // The bias, less 1 for the product's second whole bit.

  wire         a_sign, a_infinite, a_nan, b_sign, b_infinite, b_nan;
  wire [E+2:0] a_exponent, b_exponent;
  wire [M:0]   a_significand, b_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));
  weft_unpack #(.E(E), .M(M)) unpack_b (
      .number(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_infinite(b_infinite), .is_nan(b_nan));

  reg [M:0] left, right;
  always @(posedge clock) begin
    if (enable) begin
      {left, right} <= {a_significand, b_significand};
      product <= left * right;
    end
  end

  assign sign = a_sign != b_sign;
  assign exponent = a_exponent + b_exponent - OFFSET[E+2:0];
  assign is_zero = a_significand == 0 || b_significand == 0;
  assign is_infinite = a_infinite || b_infinite;
  assign is_nan = a_nan || b_nan || (is_infinite && is_zero);
endmodule
