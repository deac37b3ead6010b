// a * b + c, rounded once, in 8 cycles.
//
// The sum is taken in a window:  carry | c, M + 1 bits | 2 bits | the product, 2M + 2 bits | 3 bits
// c moves down from there to its place. If its place is higher still it stays, since the product is then under a
// quarter of its last bit wherever it lies, and rounds alike.
module weft_float_fma #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire         clock,
    input  wire         enable,
    input  wire [E+M:0] a,
    input  wire [E+M:0] b,
    input  wire [E+M:0] c,
    output wire [E+M:0] y
);
  localparam WIDTH = 3 * M + 9;
  localparam integer GAP = M + 3;  // From the product's top bit to c's.

  wire [2*M+1:0] product;
  wire [E+2:0]   p_exponent, c_exponent;
  wire [M:0]     c_significand;
  wire           p_sign, p_zero, p_infinite, p_nan, c_sign, c_infinite, c_nan;

  weft_exact_product #(.E(E), .M(M)) multiply (
      .clock(clock), .enable(enable), .a(a), .b(b), .product(product), .sign(p_sign), .exponent(p_exponent),
      .is_zero(p_zero), .is_infinite(p_infinite), .is_nan(p_nan));
  weft_unpack #(.E(E), .M(M)) unpack_c (
      .number(c), .sign(c_sign), .exponent(c_exponent), .significand(c_significand),
      .is_infinite(c_infinite), .is_nan(c_nan));

  wire [E+2:0] top = p_exponent + GAP[E+2:0];
  wire [E+2:0] distance = top - c_exponent;
  wire         c_stays = distance[E+2] || p_zero;

  reg  [M:0]       addend;
  reg  [E+2:0]     places;
  wire [WIDTH-1:0] lowered;
  weft_shift_down #(.WIDTH(WIDTH), .X(E + 3)) align (.in({1'b0, addend, {2 * M + 7{1'b0}}}), .places(places), .out(lowered));

  wire             differ = p_sign != c_sign;
  wire [WIDTH-1:0] wide_product = {{M + 4{1'b0}}, product, 3'd0};
  reg  [WIDTH-1:0] aligned, sum, magnitude;
  reg  [3:1]       subtracts;
  reg              is_turned, is_cancelled;
  always @(posedge clock) begin
    if (enable) begin
      subtracts <= {subtracts[2:1], differ};
      // Cycle 1.
      addend <= c_significand;
      places <= c_stays ? {E + 3{1'b0}} : distance;
      // Cycle 2.
      aligned <= lowered;
      // Cycle 3.
      sum <= subtracts[2] ? wide_product - aligned : wide_product + aligned;
      // Cycle 4.
      magnitude <= subtracts[3] && sum[WIDTH-1] ? -sum : sum;
      is_turned <= subtracts[3] && sum[WIDTH-1];
      is_cancelled <= subtracts[3] && sum == 0;
    end
  end

  wire         sign, is_infinite, is_nan;
  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 6), .DEPTH(4)) beside (
      .clock(clock), .enable(enable),
      .in({c_infinite ? c_sign : p_sign, (c_stays ? c_exponent : top) + 1'b1, p_infinite || c_infinite,
           p_nan || c_nan || (p_infinite && c_infinite && differ)}),
      .out({sign, exponent, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(WIDTH)) pack (
      .clock(clock), .enable(enable), .sign(is_infinite ? sign : sign != is_turned && !is_cancelled),
      .exponent(exponent), .magnitude(magnitude), .is_infinite(is_infinite), .is_nan(is_nan), .y(y));
endmodule
