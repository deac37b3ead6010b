// Passes elements of an array one way round the ring. The array lies from `low` to `high`, taken as a circle, and this
// FPGA owns `own` elements of it. It sends `count` from `send_at` on, first its own and then those that it has
// received, and receives as many from `receive_at` on. Towards the next FPGA the addresses fall, and otherwise they
// rise.
module weft_exchange #(
    parameter WIDTH = 32,
    parameter BITS = 8
) (
    input  wire                clock,
    input  wire                reset,
    input  wire                start,
    input  wire                is_forwards,
    input  wire [BITS-1:0]     low,
    input  wire [BITS-1:0]     high,
    input  wire [BITS-1:0]     send_at,
    input  wire [BITS-1:0]     receive_at,
    input  wire [BITS:0]       own,
    input  wire [BITS:0]       count,
    output wire                is_busy,

    // Bit 1, and the upper element, are of the link that goes forwards.
    output wire [WIDTH-1:0]    sent,
    output wire [1:0]          sent_valid,
    input  wire [1:0]          sent_ready,
    input  wire [2*WIDTH-1:0]  received,
    input  wire [1:0]          received_valid,
    output wire [1:0]          received_ready,

    output wire [BITS-1:0]     read_address,
    input  wire [WIDTH-1:0]    read_value,
    output reg  [BITS+WIDTH:0] write
);
  function [BITS-1:0] after(input [BITS-1:0] at);
    after = is_forwards ? (at == low ? high : at - 1'b1) : (at == high ? low : at + 1'b1);
  endfunction

  reg  [BITS-1:0] from, to;
  reg  [BITS:0]   unsent, unreceived;
  reg  [BITS+1:0] at_hand;     // The elements that are in the memory, and have not been sent.
  reg  [4:1]      was_stored;  // A write takes so long to be seen.
  wire [1:0]      direction = {is_forwards, !is_forwards};
  wire            stores = (received_valid & received_ready) != 0;

  wire fetches, has_element, is_drained;
  weft_fetch #(.WIDTH(WIDTH), .BITS(BITS)) fetch (
      .clock(clock), .reset(reset), .wants(unsent != 0 && at_hand != 0), .address(from), .takes(fetches),
      .read_address(read_address), .read_value(read_value), .out(sent), .out_valid(has_element),
      .out_ready(sent_ready[is_forwards]), .is_empty(is_drained));
  assign sent_valid = has_element ? direction : 2'b00;
  assign received_ready = unreceived != 0 ? direction : 2'b00;
  assign is_busy = unsent != 0 || unreceived != 0 || !is_drained;

  always @(posedge clock) begin
    write <= stores ? {1'b1, to, received[is_forwards*WIDTH+:WIDTH]} : 0;
    was_stored <= {was_stored[3:1], stores};
    at_hand <= at_hand + {{BITS + 1{1'b0}}, was_stored[4]} - {{BITS + 1{1'b0}}, fetches};
    if (fetches) {from, unsent} <= {after(from), unsent - 1'b1};
    if (stores) {to, unreceived} <= {after(to), unreceived - 1'b1};
    if (start) {from, to, unsent, unreceived, at_hand} <= {send_at, receive_at, count, count, 1'b0, own};
    if (reset) {unsent, unreceived} <= 0;
  end
endmodule
