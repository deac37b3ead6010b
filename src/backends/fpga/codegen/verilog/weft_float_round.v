// a as a whole number, in 5 cycles. MODE 0 goes to the nearest, ties to even; 1 towards zero; 2 down; 3 up.
module weft_float_round #(
    parameter E = 8,
    parameter M = 23,
    parameter MODE = 0
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    output reg  [E+M:0] y
);
  localparam [E-1:0] BIAS = {1'b0, {E - 1{1'b1}}};
  localparam [E+M-1:0] ZERO = 0, HALF = {BIAS - 1'b1, {M{1'b0}}}, ONE = {BIAS, {M{1'b0}}};

  wire goes_outwards = MODE == 2 ? a[E+M] : MODE == 3 && !a[E+M];

  // Below 1.
  wire sign, is_small, becomes_one;
  weft_delay #(.WIDTH(3), .DEPTH(4)) flags (
      .clock(clock),
      .in({a[E+M], a[E+M-1:0] < ONE, MODE == 0 ? a[E+M-1:0] > HALF : goes_outwards && a[E+M-1:0] != 0}),
      .out({sign, is_small, becomes_one}));

  // From 1 on. The bias is odd, so the exponent's lowest bit can stand for the hidden one. A number tells the cycle.
  reg  [E-1:0]   power;
  reg  [E+M-1:0] size1, size2, size3, fraction2, fraction3, fraction4, nudge, nudged;
  reg  [2:1]     is_outwards;
  reg            is_odd;
  always @(posedge clock) begin
    {size1, power} <= {a[E+M-1:0], a[M+:E] - BIAS};
    is_outwards <= {is_outwards[1], goes_outwards};

    {size2, fraction2} <= {size1, {{E{1'b0}}, {M{1'b1}}} >> power};

    {size3, fraction3} <= {size2, fraction2};
    is_odd <= MODE == 0 && (size2 & (fraction2 << 1) & ~fraction2) != 0;
    nudge <= MODE == 0 ? fraction2 >> 1 : is_outwards[2] ? fraction2 : ZERO;

    {nudged, fraction4} <= {size3 + nudge + {{E + M - 1{1'b0}}, is_odd}, fraction3};

    y <= {sign, is_small ? (becomes_one ? ONE : ZERO) : nudged & ~fraction4};
  end
endmodule
