// Rounds magnitude * 2^(exponent - bias - (WIDTH - 1)) to the nearest number, ties to even, in 4 cycles. The exponent
// is signed. Small results are subnormal, large ones infinite, and every NaN is the quiet one with no sign or payload.
//
// Where the magnitude is inexact, its lowest bit must be set and lie at least two places below the result's.
module weft_pack #(
    parameter E = 8,
    parameter M = 23,
    parameter WIDTH = 32,
    parameter X = E + 3
) (
    input  wire             clock,
    input  wire             enable,
    input  wire             sign,
    input  wire [X-1:0]     exponent,
    input  wire [WIDTH-1:0] magnitude,
    input  wire             is_infinite,
    input  wire             is_nan,
    output reg  [E+M:0]     y
);
  localparam integer LARGEST = (1 << E) - 2;

  // Cycles 1 and 2.
  wire [WIDTH-1:0] normal;
  wire [X-1:0]     normal_exponent;
  weft_normalise #(.WIDTH(WIDTH), .X(X)) normalise (
      .clock(clock), .enable(enable), .in(magnitude), .in_exponent(exponent), .out(normal),
      .out_exponent(normal_exponent));

  // Cycle 3: the significand with a half and a sticky bit below it, moved down again if it is subnormal.
  wire [WIDTH+M+1:0] padded = {normal, {M + 2{1'b0}}};
  wire               is_tiny = normal_exponent[X-1] || normal_exponent == 0;
  wire [M+2:0]       lowered;
  weft_shift_down #(.WIDTH(M + 3), .X(X)) lower (
      .in({padded[WIDTH+:M+2], padded[WIDTH-1:0] != 0}),
      .places(is_tiny ? {{X - 1{1'b0}}, 1'b1} - normal_exponent : {X{1'b0}}), .out(lowered));

  reg [M+2:0] bits;
  reg [E-1:0] field;
  reg         is_huge;
  always @(posedge clock) begin
    if (enable) begin
      bits <= lowered;
      field <= normal_exponent[E-1:0];
      is_huge <= !is_tiny && normal_exponent > LARGEST[X-1:0];
    end
  end

  wire late_sign, late_infinite, late_nan;
  weft_delay #(.WIDTH(3), .DEPTH(3)) flags (
      .clock(clock), .enable(enable), .in({sign, is_infinite, is_nan}), .out({late_sign, late_infinite, late_nan}));

  // Cycle 4. A carry out of the fraction goes on into the exponent, as it should.
  wire           is_normal = bits[M+2];
  wire           rounds_up = bits[1] && (bits[0] || bits[2]);
  wire [E+M-1:0] rounded = {is_normal ? field : {E{1'b0}}, bits[M+1:2]} + {{E + M - 1{1'b0}}, rounds_up};
  always @(posedge clock) begin
    if (enable) begin
      if (late_nan) y <= {1'b0, {E + 1{1'b1}}, {M - 1{1'b0}}};
      else if (late_infinite || (is_normal && is_huge)) y <= {late_sign, {E{1'b1}}, {M{1'b0}}};
      else y <= {late_sign, rounded};
    end
  end
endmodule
