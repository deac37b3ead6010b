// The number nearest to a that has TO_E bits of exponent and TO_M of fraction.
module weft_float_to_float #(
    parameter E = 8,
    parameter M = 23,
    parameter TO_E = 11,
    parameter TO_M = 52
) (
    input  wire               clock,
    input  wire [E+M:0]       a,
    output wire [TO_E+TO_M:0] y
);
  localparam X = (E > TO_E ? E : TO_E) + 4;
  localparam integer CHANGE_OF_BIAS = (1 << (TO_E - 1)) - (1 << (E - 1));

  wire         a_sign, a_infinite, a_nan;
  wire [E+2:0] a_exponent;
  wire [M:0]   a_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));

  weft_pack #(.E(TO_E), .M(TO_M), .WIDTH(M + 1), .X(X)) pack (
      .clock(clock), .sign(a_sign),
      .exponent({{X - E - 3{1'b0}}, a_exponent} + CHANGE_OF_BIAS[X-1:0]), .magnitude(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan), .y(y));
endmodule
