// a * b.
module weft_float_multiply #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output wire [E+M:0] y
);
  localparam PIECE = M < 24 ? 4 : 9;

  wire [2*M+1:0] product;
  wire [E+2:0]   early_exponent, exponent;
  wire           early_sign, early_infinite, early_nan, unused_zero, sign, is_infinite, is_nan;

  weft_exact_product #(.E(E), .M(M), .PIECE(PIECE)) multiply (
      .clock(clock), .a(a), .b(b), .product(product), .sign(early_sign), .exponent(early_exponent),
      .is_zero(unused_zero), .is_infinite(early_infinite), .is_nan(early_nan));

  weft_delay #(.WIDTH(E + 6), .DEPTH((M + PIECE) / PIECE + 1)) beside (
      .clock(clock), .in({early_sign, early_exponent, early_infinite, early_nan}),
      .out({sign, exponent, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(2 * M + 2)) pack (
      .clock(clock), .sign(sign), .exponent(exponent), .magnitude(product),
      .is_infinite(is_infinite), .is_nan(is_nan), .y(y));
endmodule
