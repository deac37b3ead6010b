// a as an integer, in 2 cycles: towards zero, saturated, and 0 for NaN.
module weft_float_to_integer #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter [0:0] SIGNED = 1
) (
    input  wire             clock,
    input  wire             enable,
    input  wire [E+M:0]     a,
    output reg  [WIDTH-1:0] y
);
  localparam integer BIAS = (1 << (E - 1)) - 1;
  localparam integer TOO_LARGE = BIAS + (SIGNED ? WIDTH - 1 : WIDTH);
  localparam [WIDTH-1:0] HIGHEST = {!SIGNED, {WIDTH - 1{1'b1}}};

  wire         a_sign, a_infinite, a_nan;
  wire [E+2:0] a_exponent;
  wire [M:0]   a_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));

  wire [E+2:0]       power = a_exponent - BIAS[E+2:0];
  wire [WIDTH+M-1:0] fixed = {{WIDTH - 1{1'b0}}, a_significand} << power[$clog2(WIDTH)-1:0];
  wire               unused_fraction = &{1'b0, fixed[M-1:0]};

  reg [WIDTH-1:0] whole;
  reg             is_negative, is_zero, saturates;
  always @(posedge clock) begin
    if (enable) begin
      whole <= fixed[M+:WIDTH];
      is_negative <= a_sign;
      is_zero <= a_nan || power[E+2] || (a_sign && !SIGNED);
      saturates <= a_infinite || a_exponent >= TOO_LARGE[E+2:0];

      if (is_zero) y <= 0;
      else if (saturates) y <= is_negative ? ~HIGHEST : HIGHEST;
      else y <= is_negative ? -whole : whole;
    end
  end
endmodule
