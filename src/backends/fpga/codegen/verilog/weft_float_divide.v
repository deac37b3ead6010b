// a / b, one bit a cycle.
module weft_float_divide #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    output wire [E+M:0] y
);
  localparam STEPS = M + 3;  // The quotient lies between 1/2 and 2, so at least M + 2 of its bits count.
  localparam integer BIAS = (1 << (E - 1)) - 1;

  wire         a_sign, a_infinite, a_nan, b_sign, b_infinite, b_nan;
  wire [E+2:0] a_exponent, b_exponent;
  wire [M:0]   a_significand, b_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));
  weft_unpack #(.E(E), .M(M)) unpack_b (
      .number(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_infinite(b_infinite), .is_nan(b_nan));

  wire [M:0]   dividend, divisor;
  wire [E+2:0] dividend_exponent, divisor_exponent;
  weft_normalise #(.WIDTH(M + 1), .X(E + 3)) normalise_a (
      .clock(clock), .in(a_significand), .in_exponent(a_exponent), .out(dividend),
      .out_exponent(dividend_exponent));
  weft_normalise #(.WIDTH(M + 1), .X(E + 3)) normalise_b (
      .clock(clock), .in(b_significand), .in_exponent(b_exponent), .out(divisor),
      .out_exponent(divisor_exponent));

  wire [STEPS-1:0] quotient;
  wire [M:0]       remainder;
  weft_long_division #(.WIDTH(M + 1), .STEPS(STEPS)) division (
      .clock(clock), .high(dividend >> 1), .low({dividend[0], {STEPS - 1{1'b0}}}),
      .divisor(divisor), .quotient(quotient), .remainder(remainder));

  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 3), .DEPTH(STEPS)) exponents (
      .clock(clock), .in(dividend_exponent - divisor_exponent + BIAS[E+2:0]), .out(exponent));

  wire a_zero = a_significand == 0;
  wire b_zero = b_significand == 0;
  wire sign, is_zero, is_infinite, is_nan;
  weft_delay #(.WIDTH(4), .DEPTH($clog2(M + 1) + 1 + STEPS)) flags (
      .clock(clock),
      .in({a_sign != b_sign, b_infinite, a_infinite || b_zero,
           a_nan || b_nan || (a_zero && b_zero) || (a_infinite && b_infinite)}),
      .out({sign, is_zero, is_infinite, is_nan}));

  reg [STEPS:0] magnitude;
  reg [E+2:0]   late_exponent;
  reg           late_sign, late_infinite, late_nan;
  always @(posedge clock) begin
    magnitude <= is_zero ? {STEPS + 1{1'b0}} : {quotient, remainder != 0};
    {late_sign, late_exponent, late_infinite, late_nan} <= {sign, exponent, is_infinite, is_nan};
  end

  weft_pack #(.E(E), .M(M), .WIDTH(STEPS + 1)) pack (
      .clock(clock), .sign(late_sign), .exponent(late_exponent), .magnitude(magnitude), .is_infinite(late_infinite),
      .is_nan(late_nan), .y(y));
endmodule
