// Rounds magnitude * 2^(exponent - bias - (WIDTH - 1)) to the nearest number, ties to even. The exponent is signed.
// Small results are subnormal, large ones infinite, and every NaN is the quiet one with no sign or payload. It takes
// 7 cycles more than weft_normalise.
//
// Where the magnitude is inexact, its lowest bit must be set and lie at least two places below the result's.
module weft_pack #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter X = E + 3
) (
    input  wire             clock,
    input  wire             sign,
    input  wire [X-1:0]     exponent,
    input  wire [WIDTH-1:0] magnitude,
    input  wire             is_infinite,
    input  wire             is_nan,
    output reg  [E+M:0]     y
);
  localparam integer LARGEST = (1 << E) - 2;

  wire [WIDTH-1:0] normal;
  wire [X-1:0]     normal_exponent;
  weft_normalise #(.WIDTH(WIDTH), .X(X)) normalise (
      .clock(clock), .in(magnitude), .in_exponent(exponent), .out(normal), .out_exponent(normal_exponent));

  // Cycles 1 to 4: the significand with a half and a sticky bit below it, moved down again if it is subnormal.
  wire [WIDTH+M+1:0] padded = {normal, {M + 2{1'b0}}};
  wire               is_tiny = normal_exponent[X-1] || normal_exponent == 0;
  reg  [M+2:0]       upper;
  reg  [X-1:0]       places;
  always @(posedge clock) begin
    upper <= {padded[WIDTH+:M+2], padded[WIDTH-1:0] != 0};
    places <= is_tiny ? {{X - 1{1'b0}}, 1'b1} - normal_exponent : {X{1'b0}};
  end
  wire [M+2:0] bits;
  weft_shift_down #(.WIDTH(M + 3), .X(X)) lower (.clock(clock), .in(upper), .places(places), .out(bits));

  wire [E-1:0] field;
  wire         is_huge;
  weft_delay #(.WIDTH(E + 1), .DEPTH(4)) beside (
      .clock(clock), .in({normal_exponent[E-1:0], !normal_exponent[X-1] && normal_exponent > LARGEST[X-1:0]}),
      .out({field, is_huge}));

  wire late_sign, late_infinite, late_nan;
  weft_delay #(.WIDTH(3), .DEPTH($clog2(WIDTH) + 7)) flags (
      .clock(clock), .in({sign, is_infinite, is_nan}), .out({late_sign, late_infinite, late_nan}));

  // Cycles 5 to 7. A carry out of the fraction goes on into the exponent, as it should.
  reg [E+M-1:0] truncated, rounded;
  reg           rounds_up;
  reg [2:1]     overflows;
  always @(posedge clock) begin
    truncated <= {bits[M+2] ? field : {E{1'b0}}, bits[M+1:2]};
    rounds_up <= bits[1] && (bits[0] || bits[2]);
    overflows <= {overflows[1], bits[M+2] && is_huge};

    rounded <= truncated + {{E + M - 1{1'b0}}, rounds_up};

    if (late_nan) y <= {1'b0, {E + 1{1'b1}}, {M - 1{1'b0}}};
    else if (late_infinite || overflows[2]) y <= {late_sign, {E{1'b1}}, {M{1'b0}}};
    else y <= {late_sign, rounded};
  end
endmodule
