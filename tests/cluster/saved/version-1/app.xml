<application items="10" writes="y">
  <module id="0" name="actor" type="io" plays="rounds"/>
  <module id="1" name="triple.json" type="compute"/>
  <group id="0"><worker module="0"/><worker module="1"/></group>
</application>
