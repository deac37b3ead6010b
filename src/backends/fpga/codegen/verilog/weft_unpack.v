// The parts of an IEEE 754 number with E bits of exponent and M of fraction. A finite one is
// significand * 2^(exponent - bias - M), also where it is subnormal. The exponent has room for sums and a sign.
module weft_unpack #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire [E+M:0] number,
    output wire         sign,
    output wire [E+2:0] exponent,
    output wire [M:0]   significand,
    output wire         is_infinite,
    output wire         is_nan
);
  wire [E-1:0] field = number[M+:E];
  wire         is_normal = field != 0;

  assign sign = number[E+M];
  assign exponent = {3'd0, field[E-1:1], field[0] || !is_normal};
  assign significand = {is_normal, number[M-1:0]};
  assign is_infinite = &field && number[M-1:0] == 0;
  assign is_nan = &field && number[M-1:0] != 0;
endmodule
