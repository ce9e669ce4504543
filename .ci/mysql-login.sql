create database test_home;
create user tester@'127.0.0.1' identified by 'only-for-tests';
grant all on `test\_%`.* to tester@'127.0.0.1';
