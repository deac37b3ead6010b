<!-- Matching events with subscribers, in equal shares.
     mpirun -n 2 weft cluster match.xml events.npy predicates.npy -o matches.npy -->
<application name="match">
  <module id="0" name="weft" type="io" pe="cpu"/>
  <module id="1" name="match" type="compute" pe="cpu"/>
  <group id="0" ofst="0" size="50">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="50"/>
  </group>
  <group id="1" ofst="50" size="50">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="50" size="50"/>
    <output id="0"/>
  </group>
</application>
