// a as an integer, in 5 cycles: towards zero, saturated, and 0 for NaN.
module weft_float_to_integer #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter [0:0] SIGNED = 1
) (
    input  wire             clock,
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

  localparam BITS = $clog2(WIDTH);

  wire [E+2:0] power = a_exponent - BIAS[E+2:0];
  wire         is_negative, is_zero, saturates;
  weft_delay #(.WIDTH(3), .DEPTH(4)) flags (
      .clock(clock),
      .in({a_sign, a_nan || power[E+2] || (a_sign && !SIGNED), a_infinite || a_exponent >= TOO_LARGE[E+2:0]}),
      .out({is_negative, is_zero, saturates}));

  reg  [M:0]         significand;
  reg  [BITS-1:0]    places;
  reg  [1:0]         fine;
  reg  [WIDTH+M-1:0] coarse;
  wire [WIDTH+M-1:0] fixed = coarse << fine;
  wire               unused = &{1'b0, fixed[M-1:0], power};
  reg  [WIDTH-1:0]   turned, whole;
  reg  [3:1]         negates;
  always @(posedge clock) begin
    {significand, places} <= {a_significand, power[BITS-1:0]};
    negates <= {negates[2:1], a_sign};

    {coarse, fine} <= {{{WIDTH - 1{1'b0}}, significand} << {places[BITS-1:2], 2'd0}, places[1:0]};

    turned <= fixed[M+:WIDTH] ^ {WIDTH{negates[2]}};

    whole <= turned + {{WIDTH - 1{1'b0}}, negates[3]};

    y <= is_zero ? {WIDTH{1'b0}} : saturates ? HIGHEST ^ {WIDTH{is_negative}} : whole;
  end
endmodule
