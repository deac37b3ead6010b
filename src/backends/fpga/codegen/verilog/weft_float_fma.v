// a * b + c, rounded once.
//
// The sum is taken in a window:  carry | c, M + 1 bits | 2 bits | the product, 2M + 2 bits | 3 bits
// c moves down from there to its place. If its place is higher still it stays, since the product is then under a
// quarter of its last bit wherever it lies, and rounds alike.
module weft_float_fma #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    input  wire [E+M:0] c,
    output wire [E+M:0] y
);
  localparam WIDTH = 3 * M + 9;
  localparam integer GAP = M + 3;  // From the product's top bit to c's.
  localparam PIECE = M < 24 ? 4 : 9;
  localparam MULTIPLIED = (M + PIECE) / PIECE + 2;  // The cycle in which the product is there.

  wire [2*M+1:0] product;
  wire [E+2:0]   p_exponent, c_exponent;
  wire [M:0]     c_significand;
  wire           p_sign, p_zero, p_infinite, p_nan, c_sign, c_infinite, c_nan;

  weft_exact_product #(.E(E), .M(M), .PIECE(PIECE)) multiply (
      .clock(clock), .a(a), .b(b), .product(product), .sign(p_sign), .exponent(p_exponent),
      .is_zero(p_zero), .is_infinite(p_infinite), .is_nan(p_nan));
  reg [E+M:0] held_c;
  always @(posedge clock) held_c <= c;
  weft_unpack #(.E(E), .M(M)) unpack_c (
      .number(held_c), .sign(c_sign), .exponent(c_exponent), .significand(c_significand),
      .is_infinite(c_infinite), .is_nan(c_nan));

  // Cycles 2 and 3 find c's place, and the last three before the product is there move it.
  reg  [E+2:0] top, c_own, distance, places, early_exponent;
  reg          was_zero;
  wire         c_stays = distance[E+2] || was_zero;
  always @(posedge clock) begin
    {top, c_own, was_zero} <= {p_exponent + GAP[E+2:0], c_exponent, p_zero};
    distance <= p_exponent + GAP[E+2:0] - c_exponent;
    places <= c_stays ? {E + 3{1'b0}} : distance;
    early_exponent <= c_stays ? c_own : top;
  end
  wire [M:0]       addend;
  wire [WIDTH-1:0] aligned;
  weft_delay #(.WIDTH(M + 1), .DEPTH(MULTIPLIED - 4)) addends (.clock(clock), .in(c_significand), .out(addend));
  wire [E+2:0] late_places;
  weft_delay #(.WIDTH(E + 3), .DEPTH(MULTIPLIED - 6)) shifts (.clock(clock), .in(places), .out(late_places));
  weft_shift_down #(.WIDTH(WIDTH), .X(E + 3)) align (
      .clock(clock), .in({1'b0, addend, {2 * M + 7{1'b0}}}), .places(late_places), .out(aligned));

  // Two cycles add, one looks at the sign, and two take the magnitude.
  wire differ = p_sign != c_sign;
  wire subtracts, has_subtracted;
  weft_delay #(.WIDTH(1), .DEPTH(MULTIPLIED - 1)) before_sum (.clock(clock), .in(differ), .out(subtracts));
  weft_delay #(.WIDTH(1), .DEPTH(2)) after_sum (.clock(clock), .in(subtracts), .out(has_subtracted));

  wire [WIDTH-1:0] sum, magnitude;
  reg  [WIDTH-1:0] turned;
  reg  [3:1]       is_turned, is_cancelled;
  weft_long_add #(.WIDTH(WIDTH)) add (
      .clock(clock), .a({{M + 4{1'b0}}, product, 3'd0}), .b(aligned ^ {WIDTH{subtracts}}), .carry(subtracts), .y(sum));
  always @(posedge clock) begin
    turned <= sum ^ {WIDTH{has_subtracted && sum[WIDTH-1]}};
    is_turned <= {is_turned[2:1], has_subtracted && sum[WIDTH-1]};
    is_cancelled <= {is_cancelled[2:1], has_subtracted && sum == 0};
  end
  weft_long_add #(.WIDTH(WIDTH)) negate (
      .clock(clock), .a(turned), .b({WIDTH{1'b0}}), .carry(is_turned[1]), .y(magnitude));

  wire         sign, is_infinite, is_nan;
  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 3), .DEPTH(MULTIPLIED + 2)) exponents (
      .clock(clock), .in(early_exponent + 1'b1), .out(exponent));
  weft_delay #(.WIDTH(3), .DEPTH(MULTIPLIED + 4)) flags (
      .clock(clock),
      .in({c_infinite ? c_sign : p_sign, p_infinite || c_infinite,
           p_nan || c_nan || (p_infinite && c_infinite && differ)}),
      .out({sign, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .sign(is_infinite ? sign : sign != is_turned[3] && !is_cancelled[3]), .exponent(exponent),
      .magnitude(magnitude), .is_infinite(is_infinite), .is_nan(is_nan), .y(y));
endmodule
