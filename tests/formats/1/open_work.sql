BEGIN TRANSACTION;
CREATE TABLE signoff_actions (
	first_seq BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	targets BIGINT NOT NULL, 
	item BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	checks BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	risk DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	valid_until DOUBLE, 
	due_at DOUBLE, 
	counted_at DOUBLE, 
	approved_at DOUBLE, 
	consumed_at DOUBLE, 
	ended_at DOUBLE, 
	erased_at DOUBLE, 
	inbox_rank DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	state TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	agent TEXT, 
	tool_version TEXT, 
	code TEXT, 
	detail TEXT, 
	note TEXT, 
	warnings TEXT NOT NULL, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	args_hash TEXT, 
	tool_call_id TEXT, 
	trace_id TEXT, 
	link TEXT, 
	previous_id TEXT, 
	next_id TEXT, 
	editors TEXT NOT NULL, 
	purpose TEXT, 
	amends_id TEXT, 
	plan_hash TEXT, 
	policy_version TEXT, 
	tier TEXT, 
	terms_json TEXT, 
	summary TEXT, 
	gist TEXT, 
	amount TEXT, 
	currency TEXT, 
	batch TEXT, 
	idempotency_key TEXT, 
	effect_key TEXT, 
	twin_seen TEXT, 
	waiver TEXT, 
	question_id TEXT, 
	operation_id TEXT, 
	result TEXT, 
	attention TEXT, 
	hosted TEXT, 
	traceparent TEXT, 
	audience TEXT, 
	confirmer TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,33.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663cb54a015ea073d0b5a72','default','waits','alice','email','awaiting_approval','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,'same:7fe784522a87:f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'c5c665e54077b0cb400760497833e32ac4e554647170de26570a88874dc5dddd','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: li@example.com',NULL,NULL,NULL,'signoff-663cb54a015ea073d0b5a72','b32680867e9f947c10896c14b092085779ae58c7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,33.3,1896048900.0,1896050700.0,NULL,1896048660.0,1896048000.0,1896048660.0,1896048660.0,NULL,-2033.3,1,'act_663cb54a0a60b476890ef10','default','uncollected','alice','email','succeeded','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,'same:7fe784522a87:3f3951a0e9c1d5669871cf4842cc9ce884a84165','3f3951a0e9c1d5669871cf4842cc9ce884a84165','3f3951a0e9c1d5669871cf4842cc9ce884a84165',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Bye · to: li@example.com',NULL,NULL,NULL,'signoff-663cb54a0a60b476890ef10','10b6e4f183a31c9406def4b1c551ba60b9aee656',NULL,NULL,NULL,NULL,'"sent"',NULL,NULL,NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,56.9,1896049800.0,1896050700.0,1896049800.0,1896048000.0,NULL,NULL,NULL,NULL,-3056.9,1,'act_663cb54a0f5f3f91acda4f9','default','half-voted','alice','refund','awaiting_approval','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]',NULL,'same:70e38cca5899:d4261095bc2712b917ef75e03fe00d7dca4f7c3a','f209d3b72ff68aa31681f06fc16a8b42098ced27','d4261095bc2712b917ef75e03fe00d7dca4f7c3a',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','79af1eab042c8de8','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": true}','Refund 128.00 CNY on A1',NULL,'128.00','CNY',NULL,'signoff-663cb54a0f5f3f91acda4f9','e2a297d88bc384e666931ea2970e31435cdaf283',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,1,0,1896048000.0,56.9,1896048900.0,1896050700.0,NULL,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,-3056.9,1,'act_663cb54a152986a522b9245','default','in-doubt','alice','refund','needs_recovery','agent',NULL,'70e38cca5899','no_reconciler','{"say": "Its tool has no way to ask the provider.", "with": {}}',NULL,'[]',NULL,'same:70e38cca5899:4f3f787c60253679e363398823d1a14747ea9b09','2e696775df2a6441e0d6057e4efa56622b0c0c0c','4f3f787c60253679e363398823d1a14747ea9b09',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','79af1eab042c8de8','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A2',NULL,'128.00','CNY',NULL,'signoff-663cb54a152986a522b9245','db784f540ae8e2133d3b8b0b3d0c14b9b556793e',NULL,NULL,NULL,NULL,NULL,'needs_recovery',NULL,NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,28.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2028.3,1,'act_663cb54a423715fbd091c23','default','update_page','alice','update_page','awaiting_approval','agent',NULL,'d684bd391529',NULL,NULL,NULL,'[]',NULL,'same:d684bd391529:174a8d4d95fa8f44dfebdc7ddece6b34391e9d30','47147467ac1614ce047e64704f18d9185a516ce1','174a8d4d95fa8f44dfebdc7ddece6b34391e9d30',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'af3935ce80d3f6a68a0ab3dcdc2ded5603bafafe017ff08b4fb94719d83c207f','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Update 1',NULL,NULL,NULL,NULL,'signoff-663cb54a423715fbd091c23','0f645536f6c99aaad368ade1714c83c8abc94004',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,26.7,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2026.7,1,'act_663cb54a4526bb7c1991fee','default','write_page','alice','write_page','awaiting_approval','agent',NULL,'1a898399e9d2',NULL,NULL,NULL,'[]',NULL,'same:1a898399e9d2:455aa5114733796bca3d9039a65728fd4cc45657','455aa5114733796bca3d9039a65728fd4cc45657','455aa5114733796bca3d9039a65728fd4cc45657',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'05d0ef088a2ec23eb5123658523ea4b93dce75199b375bbac286e0cc4d19180e','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Call write_page',NULL,NULL,NULL,NULL,'signoff-663cb54a4526bb7c1991fee','97546a8e654d3f6f1ba8c12908752c357ae2fa85',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,33.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663cb54a46ebabc4c0e7417','default','undescribed','alice','undescribed','awaiting_approval','agent',NULL,'3e9cdbc8b95e',NULL,NULL,NULL,'[]',NULL,'same:3e9cdbc8b95e:cda2c5aa38b5631a52cccfdc35395bc852fb889e','054c8c96d8fdcb3afa3dbd7af0826cb4609cc22e','cda2c5aa38b5631a52cccfdc35395bc852fb889e',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'dfe43e6d708fb1804adfe90b873bb4c27b08e2648d48e2c4b8cd4e6f042b9f7b','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Call undescribed','id: 3 · body: null',NULL,NULL,NULL,'signoff-663cb54a46ebabc4c0e7417','99c5bc8c1411ba1aa269d1fd3273accb83bfd622',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,49.0,1896049800.0,1896050700.0,1896049800.0,1896048000.0,NULL,NULL,NULL,NULL,-3049.0,1,'act_663cb54a491eb5676f6ac7e','default','pay','alice','pay','awaiting_approval','agent',NULL,'6a1b7ab9c155',NULL,NULL,NULL,'[]',NULL,'same:6a1b7ab9c155:fd00a0213ccb535a0a21f1249eaf3759a02b9eb3','fd00a0213ccb535a0a21f1249eaf3759a02b9eb3','fd00a0213ccb535a0a21f1249eaf3759a02b9eb3',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'fc5e2fd9f2dfcddc92cddefd9219c7770623acc2528f1a5192261269431398db','79af1eab042c8de8','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": true}','Call pay',NULL,'12.50','USD',NULL,'signoff-663cb54a491eb5676f6ac7e','edc211ce9869bdbb78cb11a748f3c92d3bd23346',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "7939273e43c3f49b272ded6169d17a7b", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,50.0,1896049800.0,1896050700.0,1896049800.0,1896048000.0,NULL,NULL,NULL,NULL,-3050.0,1,'act_663cb54a4e323bb07c2be60','default','log_in','alice','log_in','awaiting_approval','agent',NULL,'6f9408bb8f86',NULL,NULL,NULL,'[]',NULL,'same:6f9408bb8f86:f53c3bc386374ec11e171bd53d810ba3ad772474','f53c3bc386374ec11e171bd53d810ba3ad772474','f53c3bc386374ec11e171bd53d810ba3ad772474',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'d2f282c84a1b9e8d73aa5d1031eb29a49d7786715edaa965a793bccab7e0db3f','79af1eab042c8de8','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": true}','Call log_in','user: li · password: 23-42-108',NULL,NULL,NULL,'signoff-663cb54a4e323bb07c2be60','14b0aa146175d91acff499989e71a779d4006320',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "952ad03dad3b15da1b8449ee8314e6cf", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["approver", "supervisor"]',NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,28.3,1896049800.0,1896050700.0,NULL,NULL,NULL,NULL,1896048000.0,NULL,-2028.3,1,'act_663cb54a51328a15d240d9d','default','edited','alice','update_page','superseded','agent',NULL,'d684bd391529','edited','{"say": "{by} changed its arguments.", "with": {"by": "dee"}}',NULL,'[]',NULL,NULL,'7a3d1d681234025d6e0f191b872a5e5f71f62531','b73aed51df619d4dc2ddcf698c7510129e3d3497',NULL,NULL,NULL,NULL,'act_663cb54a536181816ea5454','[]',NULL,NULL,'155cc655e1074f7e6fa3a0143ca2d58d7bb766e84185eb2c14910a32d4eca12f','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Update 7',NULL,NULL,NULL,NULL,'signoff-663cb54a51328a15d240d9d','47dc9798d33dd792db21d7f68937b7a779b8db3f',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(4,0,2,1,0,0,0,1896048000.0,28.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2028.3,1,'act_663cb54a536181816ea5454','default','edited','alice','update_page','awaiting_approval','agent',NULL,'d684bd391529',NULL,NULL,NULL,'[]',NULL,'same:d684bd391529:b73aed51df619d4dc2ddcf698c7510129e3d3497','7a3d1d681234025d6e0f191b872a5e5f71f62531','b73aed51df619d4dc2ddcf698c7510129e3d3497',NULL,NULL,'edit','act_663cb54a51328a15d240d9d',NULL,'["dee"]',NULL,NULL,'a6e86ba283477ec3ed9e1a40fbf76345f832a6c2c376df1ca6874cb4d05fae88','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Update 7',NULL,NULL,NULL,NULL,'signoff-663cb54a536181816ea5454','78f51ccbf3bb2ad474d452a55dbd183513b94aa1',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,28.3,1896048900.0,1896050700.0,1896048900.0,1896048000.0,1896048000.0,NULL,NULL,NULL,-2028.3,1,'act_663cb54a55a586e61e88a4b','default','keyed','alice','update_page','approved','agent',NULL,'d684bd391529',NULL,NULL,NULL,'[]','k','key:k','29589644b01947e8c2e132a9c880cea0298e3c19','79d5956dcbd2630a64d57274d5bcfe7f2fac9ebf',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Update 8',NULL,NULL,NULL,NULL,'signoff-663cb54a55a586e61e88a4b','c183e3b80a58a000eddc9d53e25fdd79b2d0d576',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,1,0,1896048000.0,28.3,1896048900.0,1896050700.0,NULL,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,-2028.3,1,'act_663cb54a5a98cfea3d604a1','default','silent','alice','update_page','needs_recovery','agent',NULL,'d684bd391529','no_reconciler','{"say": "Its tool has no way to ask the provider.", "with": {}}',NULL,'[]',NULL,'same:d684bd391529:cea669210db733c4271218c01d5ac2a3f40b95bc','3e7c3052a9370a768ce770f5c545a0fd19caa3cd','cea669210db733c4271218c01d5ac2a3f40b95bc',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Update 9',NULL,NULL,NULL,NULL,'signoff-663cb54a5a98cfea3d604a1','e534bf47283b077e9caf3b7cf96ae1d2281fd7ef',NULL,NULL,NULL,NULL,NULL,'needs_recovery','{"schema": "e5845363771a0e0dcdb0a630e29cd46f", "description": "", "effects": [], "previews": false, "looks": true, "place": "wiki"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,33.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663cb54a630bc11d479f6c4','default','claude:Bash','alice','Bash','awaiting_approval','agent','claude','d69796abfe9b',NULL,NULL,NULL,'[]',NULL,'same:d69796abfe9b:ebe0b15fe1e8fd4bbe86f732667d95396901e250','ebe0b15fe1e8fd4bbe86f732667d95396901e250','ebe0b15fe1e8fd4bbe86f732667d95396901e250','c7052aa71fe148258e9c0bc46fdfeed2',NULL,NULL,NULL,NULL,'[]',NULL,NULL,'8da9bb8dfcfefe366acfc7281460cfd06fe037e39ebb4b76a8d8ed82893bd9a8','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Run a shell command.','description: Deploy it · command: make deploy',NULL,NULL,NULL,'signoff-663cb54a630bc11d479f6c4','578614a84712d632913977b196b9517d46e5ec74',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "ee1be7a45fdbb768038d4fe332ce4318", "description": "Run a shell command.", "effects": [], "previews": false, "looks": false, "place": "/no/such/folder"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,1,0,0,0,1896048000.0,28.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2028.3,1,'act_663cb54a667bdece8d5980d','default','claude:Write','alice','Write','awaiting_approval','agent','claude','de94960d590c',NULL,NULL,NULL,'[]',NULL,'same:de94960d590c:12c676291ad322161a7630b92b1047a5729ce550','12c676291ad322161a7630b92b1047a5729ce550','12c676291ad322161a7630b92b1047a5729ce550','e80b81a835ca484580eef7209436e848',NULL,NULL,NULL,NULL,'[]',NULL,NULL,'56c4ed19fd4643f3a197826ea00c2374fd1ff0b7e9f94a78f7bbaeffacceb8eb','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Create /no/such/folder/notes.txt',NULL,NULL,NULL,NULL,'signoff-663cb54a667bdece8d5980d','4af743fccfb31d0116152c709303f3a2269538c7',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "375c32270d9ff9f09fe0176be533ba2b", "description": "", "effects": [], "previews": true, "looks": false, "place": "/no/such/folder"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048000.0,33.3,1896049800.0,1896050700.0,1896048900.0,1896048000.0,NULL,NULL,NULL,NULL,-2033.3,1,'act_663cb54a69977a3cc492bc0','default','claude:WebFetch','alice','WebFetch','awaiting_approval','agent','claude','33a61b8e61ab',NULL,NULL,NULL,'[]',NULL,'same:33a61b8e61ab:82dbcc637d0f5a74985c32b9979a0b03660db052','82dbcc637d0f5a74985c32b9979a0b03660db052','82dbcc637d0f5a74985c32b9979a0b03660db052','9c492762f27d46898a1c5fcbc017efef',NULL,NULL,NULL,NULL,'[]',NULL,NULL,'5a0a9729a97aa42f99f2f3294dc5f8460fcddbf411eebcb50cadf3e7ef896943','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Call WebFetch','prompt: Sum it up · url: https://example.com',NULL,NULL,NULL,'signoff-663cb54a69977a3cc492bc0','3accc82d7596c75050b2cc6d1b9074520f410ef0',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "98874e3e01eb391e326dc92a160a4332", "description": "", "effects": [], "previews": false, "looks": false, "place": "/no/such/folder"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,33.3,1896048900.0,1896050700.0,1896048900.0,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,-2033.3,1,'act_663cb54a6b694bd1196c85a','default','claude:running','alice','Bash','executing','agent','claude','d69796abfe9b',NULL,NULL,NULL,'[]',NULL,'same:d69796abfe9b:7f3c35ad83d47ef67f7bb1f5113d02211693d211','7f3c35ad83d47ef67f7bb1f5113d02211693d211','7f3c35ad83d47ef67f7bb1f5113d02211693d211','3086f72527e7404d97583e1d00a567ba',NULL,NULL,NULL,NULL,'[]',NULL,NULL,'b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Run a shell command.','command: running · description: Deploy it',NULL,NULL,NULL,'signoff-663cb54a6b694bd1196c85a','d1bee901bdb24c907cccc2a8d396007e531e8967',NULL,NULL,NULL,NULL,NULL,NULL,'{"schema": "ee1be7a45fdbb768038d4fe332ce4318", "description": "Run a shell command.", "effects": [], "previews": false, "looks": false, "place": "/no/such/folder"}',NULL,'["dpo"]','alice');
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,33.3,1896048900.0,1896050700.0,NULL,1896048000.0,1896048000.0,1896048000.0,NULL,NULL,-2033.3,1,'act_663cb54a7130c7b362c3a2a','default','claude:interrupted','alice','Bash','needs_recovery','agent','claude','d69796abfe9b','no_reconciler','{"say": "Its tool has no way to ask the provider.", "with": {}}',NULL,'[]',NULL,'same:d69796abfe9b:54d9d1c1985cf8fe06c376c4c32918f329df2a1a','54d9d1c1985cf8fe06c376c4c32918f329df2a1a','54d9d1c1985cf8fe06c376c4c32918f329df2a1a','9bc5480abed44eae859704814882d35c',NULL,NULL,NULL,NULL,'[]',NULL,NULL,'871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','79af1eab042c8de8','L2','{"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Run a shell command.','description: Deploy it · command: interrupted',NULL,NULL,NULL,'signoff-663cb54a7130c7b362c3a2a','642faf51d25abd5222c4a7359ed28029e163491f',NULL,NULL,NULL,NULL,NULL,'needs_recovery','{"schema": "ee1be7a45fdbb768038d4fe332ce4318", "description": "Run a shell command.", "effects": [], "previews": false, "looks": false, "place": "/no/such/folder"}',NULL,'["dpo"]','alice');
CREATE TABLE signoff_attempts (
	item BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	action_id TEXT NOT NULL, 
	executor TEXT NOT NULL, 
	outcome TEXT, 
	detail TEXT, 
	PRIMARY KEY (action_id, item, number)
)
 WITHOUT ROWID

;
INSERT INTO "signoff_attempts" VALUES(0,1,1896048660.0,1896048660.0,'act_663cb54a0a60b476890ef10','host:19684','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_663cb54a152986a522b9245','host:19684','unknown','ConnectionError: the reply was lost');
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,NULL,'act_663cb54a5a98cfea3d604a1','the agent''s run run-9',NULL,NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,NULL,'act_663cb54a6b694bd1196c85a','the agent''s run running',NULL,NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_663cb54a7130c7b362c3a2a','the agent''s run interrupted','unknown',NULL);
CREATE TABLE signoff_channels (
	created_at DOUBLE NOT NULL, 
	sent_at DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	routing TEXT NOT NULL, 
	problem TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_contacts (
	channel_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	address TEXT NOT NULL, 
	PRIMARY KEY (channel_id, person)
);
CREATE TABLE signoff_deliveries (
	seq BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	due_at DOUBLE, 
	sent_at DOUBLE, 
	urgent BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	channel_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	people TEXT NOT NULL, 
	person TEXT, 
	action_id TEXT, 
	problem TEXT, 
	copy TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_effects (
	"key" TEXT NOT NULL, 
	holder TEXT, 
	applied TEXT, 
	PRIMARY KEY ("key")
)
 WITHOUT ROWID

;
INSERT INTO "signoff_effects" VALUES('10b6e4f183a31c9406def4b1c551ba60b9aee656',NULL,'act_663cb54a0a60b476890ef10');
INSERT INTO "signoff_effects" VALUES('642faf51d25abd5222c4a7359ed28029e163491f','act_663cb54a7130c7b362c3a2a',NULL);
INSERT INTO "signoff_effects" VALUES('d1bee901bdb24c907cccc2a8d396007e531e8967','act_663cb54a6b694bd1196c85a',NULL);
INSERT INTO "signoff_effects" VALUES('db784f540ae8e2133d3b8b0b3d0c14b9b556793e','act_663cb54a152986a522b9245',NULL);
INSERT INTO "signoff_effects" VALUES('e534bf47283b077e9caf3b7cf96ae1d2281fd7ef','act_663cb54a5a98cfea3d604a1',NULL);
CREATE TABLE signoff_events (
	seq BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	notice_at DOUBLE, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	layer TEXT NOT NULL, 
	who TEXT NOT NULL, 
	action_id TEXT, 
	plan_hash TEXT, 
	salt TEXT, 
	payload TEXT, 
	commitment TEXT NOT NULL, 
	link TEXT NOT NULL, 
	PRIMARY KEY (tenant, task_id, seq)
);
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'','','policy.activated','decision','signoff',NULL,NULL,'13c64789fe5ffad656c487d7fd842669','{"version": "79af1eab042c8de8", "policy": "{\"limits\":[{\"calls\":5,\"name\":\"burst\",\"per\":\"task\",\"tools\":[\"email\"],\"window\":24}],\"never\":[{\"name\":\"no-rivals\",\"tools\":[\"email\"],\"when\":\"args.to.endsWith(\\\"@rival.example\\\")\"}],\"retention\":{\"L1\":2592000},\"tiers\":{\"L2\":{\"approvers\":[\"dpo\"]}},\"tools\":{\"pay\":{\"amount\":\"cents\",\"currency\":\"USD\",\"decimals\":2,\"secrets\":[\"pin\"]},\"read_page\":{\"effects\":[\"read\"]},\"update_page\":{\"effects\":[\"irreversible\"],\"errors\":\"unknown\",\"summary\":\"Update {id}\",\"targets\":\"id\"},\"write_page\":{\"effects\":[\"irreversible\"],\"precondition\":{\"args\":{\"id\":\"{id}\"},\"tool\":\"read_page\"}}}}"}','6ce287e5b3fc327d9981706050fa907f30988fd6f74c21cd874fcc030485a424','c09d44fd1a2db01a7c8ef80569723cf519d711fdb9571c536c0d5bf17d1f2691');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'71fc3a1df141d8bcf28adb426e9d75a7','{"person": "bob", "roles": ["approver"]}','57feb27a431385f75b7e0fedce09c6ea76caa69bb50db9f86d2fe09a0fb41db3','c3ce1379c24a2ad8345f15edd21ce7d3c8f781e3209635766c25577858633dab');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'7310f532892f8c5ffcc779d88ceb2d0a','{"person": "sue", "roles": ["supervisor"]}','3503554a252f9bc2b743b5d7a7d3d919e8deb67082418143a0a3e1fca8a57d44','7dbbd367f0f9ecdb1d4b8b9afb306fb48bac5b3aa05fd71ebaee2fe5ce31dfe8');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'ae1c84c236fa9b2ad8695313c7ddc793','{"person": "sam", "roles": ["supervisor"]}','8ca64ba2c1123a7c371c44ba0cbc726f5795683c7584a0d9e4945dcee055ddc4','fd2d3aa558ab0fd2afd942d482f506116d21c431433e768e3e43afaf20075e02');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'466634c01c2f8bdf5b31a54875c5b0d6','{"person": "dee", "roles": ["dpo"]}','5039ccba055a489622daacde7123294600cf1b1625344593d13381e92044c8e0','7a588fb1957616ed2a00d6199ce32bb8a30df5fb573895bb3d51a5a37565bfdd');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'e666c80574e4086e3bf9c8d3c516e335','{"person": "olga", "roles": ["operator"]}','14077b2c5c3329ec08e1a47ed131227b11d25f06013df411ce3705124250fbed','1167c99841aceaa5d5f6cd400930a13061afddcd1bc1b79fa59aa2463171cfac');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','waits','action.proposed','intent','agent','act_663cb54a015ea073d0b5a72','c5c665e54077b0cb400760497833e32ac4e554647170de26570a88874dc5dddd','dde6f4d366eb39eaf0e63072f4b6333f','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','8f7d8e3331c2d46ede2169bd436ab7b2d73eb7d21df05e2d7f2d080140da6a05','38fe18403d5aa9ff4f9678d425e95ad7cd722b128b3b0fdd369c5828413cac78');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','waits','action.awaiting_approval','intent','policy','act_663cb54a015ea073d0b5a72','c5c665e54077b0cb400760497833e32ac4e554647170de26570a88874dc5dddd','fc3a820cecccd47080662924be2ac1bb','{"decide_by": 1896049800.0}','86696be41d16d0173c976d07351a2279aa14b1f7637cfcc168fecaefb3d02669','0543847f5c09dae87ff6f8a9c763985566524a0a815e29e48ccdf97930ff6656');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','asks','question.asked','intent','agent',NULL,NULL,'32e2f1f1cccd5d205f3969e67bbed4b9','{"question": "qst_663cb54a0948b66ad4860a1", "kind": "clarification", "text": "Which day?", "until": 1896134400.0, "options": ["Monday", "Tuesday"], "fills": {}, "candidates": [], "steps": [], "roles_needed": []}','e16e076dc3034ad0fc40ac35c25df4adf851a2a8f64178d13eab8f758e95a8ec','37c295948a93848da8952198a49eb9fcff370b63cf5deb95d4f7dee359679d21');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','uncollected','action.proposed','intent','agent','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','e7fde6e0e2b28ade49e4c3484b8df097','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','75b9cd741a01f76e825b8e046505c03cb106b138c2ba19d0485aab591dce486f','87531ba65a3f50909bbf73081d2780391e1fefff3a48726fc254cbb61c4ddbdf');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','uncollected','action.awaiting_approval','intent','policy','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','4c98a8efced04c5b3bdb1131fcd28753','{"decide_by": 1896049800.0}','4b812e1bca3fce685e8a96ef48a75454f4b183f6f52c0ac8e12033272cf7c16d','3a56f21cb6571f267ce930354336871afcf395499e8eae2a1df3b3ca5f3788bc');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','uncollected','vote.approve','decision','person:dee','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','984ec2e4f2955acfcbf85a345131a454','{"subject": "plan", "roles": ["dpo"], "channel": "library"}','b442ecd10474cb7a55a01ad42b5084cdad6edc3e9ddbbeb0c69341f110422232','5de2c53fae119517e9cfc6c99910c8a64e77758d9246d3386d34027fc1f091a1');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','uncollected','action.approved','decision','person:dee','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','56c8fc57a630e9273472bebfd22ec837','{"execute_by": 1896048900.0, "seating": ["dee"], "roles": {"dee": ["dpo"]}}','f20e9488a767e9bfba576a19195a5ac9cbddf50497cf67fcad4b5a7ed09f61a3','4f8427eb965cf3dda096633f1a3ab2727bc37b4cfed827f795ca9216fd297bc1');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','half-voted','action.proposed','intent','agent','act_663cb54a0f5f3f91acda4f9','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','7c3ce6c6dbe18771891e0f7843a6d663','{"tool": "refund", "actor": "alice", "tier": "L3", "policy_version": "79af1eab042c8de8", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','09d4617aa9b042afde6bea9dfb45c111ce48f65749816c60226051696bf4cf25','2db85a30bb2adde97acc6fa02e6c3bb299c4599a8ff9e9cb0befa116cd4a5988');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','half-voted','action.awaiting_approval','intent','policy','act_663cb54a0f5f3f91acda4f9','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','f4a72161589a722eec6535762e42ef75','{"decide_by": 1896049800.0}','d754f476f02d831037efd1646df301d85458d6fabf7f6875c26c9f2463443e84','363796a985a15b4bddc6334a3374f3941e8f2e4eadab7d970c8ee59a1b305fc9');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','half-voted','vote.approve','decision','person:sue','act_663cb54a0f5f3f91acda4f9','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','e2652dbddcc85ad58202988264a0477c','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','c18bb4ecf88f99730a7a98dcbea3f152d5d1d61e093c26bf1073c3a0ee318e10','6d629aeab170d778a1bcd9f5ac45345b7ee23b056b239dac2d71b6094a39b55a');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','half-voted','vote.approve','decision','person:sam','act_663cb54a0f5f3f91acda4f9','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','93a7e4fd567b25380d2c9a112b254a98','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','e518f5fd1d5c7f20d7cda1ba6e667f158a35c4e7c7f6cc80e71f32147d070e55','c2ec7e6af3df9ff1710df65c11f1d28d7d528922b4a5f6657134c090248065c4');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','in-doubt','action.proposed','intent','agent','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','a6400228465af9f71e4518ff7ccdaf88','{"tool": "refund", "actor": "alice", "tier": "L3", "policy_version": "79af1eab042c8de8", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','226b0cdb91885b3a09bc17389723dc2a69e748d4b6847324666f6266060443e0','c55653b6b48be8d00b59b35cc76e664a17209f0b6e20516b2d0d56b5fc571c2a');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','in-doubt','action.awaiting_approval','intent','policy','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','983a403762afb385557402d6c3616a58','{"decide_by": 1896049800.0}','7629566ada09bdb1b82ff881f3ca6fdbc71215ed134babbf2ef917d367260fcf','a5d0da481207eecbb2439a3883b69f3aa7d2432fa7761ca57294991d7abd3a6a');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','in-doubt','vote.approve','decision','person:bob','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','72dc1c9dcc124b7b1e4f37de0c4595f6','{"subject": "plan", "roles": ["approver"], "channel": "library"}','5ccb77b1df66e5b919b97e9218e7a0fe2d57b6bd48f0d1e4521624e1800495d8','b85009461050251ac87d191ad6123d9dfea82518e8e28c1e423ebbf7a28814ac');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','in-doubt','vote.approve','decision','person:sue','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','7373ee2bcb6d3becd248c09e15740336','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','dab13595ff1db25e181046dd5ee1a53b7eaaf0b32aaaa8f26cb59aa1ecad3343','5443b4ec22388ab8e8900fdbe09eb711a68a709b1015ff49b8a579b9e3a3a43b');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','in-doubt','action.approved','decision','person:sue','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','483f7831a93a753e06e5db83c87b5b61','{"execute_by": 1896048900.0, "seating": ["bob", "sue"], "roles": {"bob": ["approver"], "sue": ["supervisor"]}}','cdf1224cbfcd0f9c01f333dac92f0aaa57987d2525d3710f5de7a639670de735','5c0d9e3d56c4072d6043cd1020a5c22b42e3dc0f8fccef5ca7d6cda60f2c02a8');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,NULL,'default','in-doubt','action.executing','execution','executor:host:19684','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','f75b71b3922b52e486c28950d90c66ca','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb54a152986a522b9245"}','9abca2afeb4b9d3c0caf31720213284e56ab30f1d92725e615603ad6f648c60c','cefc8a95c18d3a23560eedca33f2dc3a448efaa92401cc533b6de670f71248d1');
INSERT INTO "signoff_events" VALUES(7,1896048000.0,NULL,'default','in-doubt','action.outcome_unknown','execution','executor:host:19684','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','bfbfcc9b446dd6c870a8d000105652c6','{"code": "tool_error", "detail": "ConnectionError: the reply was lost", "item": 0, "attempt": 1}','ff24a6acfe9f01524a276c745d4d6d4603b667257c1fbf389a98afb5b868d21b','f02dd90dd07fcccbc0cfaff93e7dd8c24c7fcd977090e431c4ceb650f772c3f8');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','update_page','action.proposed','intent','agent','act_663cb54a423715fbd091c23','af3935ce80d3f6a68a0ab3dcdc2ded5603bafafe017ff08b4fb94719d83c207f','d19fe7f121b215b3ce790c49868d1a38','{"tool": "update_page", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','4d054fa0f51dab7cb809691370f0be543ef7d7be8237e8a92f8c838b6c3ba5d2','e03ecea885498da966bf11a597ceeb1c27a2865c3738d777d6d9b093864c8121');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','update_page','action.awaiting_approval','intent','policy','act_663cb54a423715fbd091c23','af3935ce80d3f6a68a0ab3dcdc2ded5603bafafe017ff08b4fb94719d83c207f','827b0edd65109f8addd0fe2d3cc808ec','{"decide_by": 1896049800.0}','4a62d23c00ceab89d3e0bcd15a66c8fc202c6732b8e5e60807129d2ff8a49ab6','784aef9376d51d015f2a1c112d8660e9e7b87e9f88f7fd47fb42ca3538f9c43d');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','write_page','action.proposed','intent','agent','act_663cb54a4526bb7c1991fee','05d0ef088a2ec23eb5123658523ea4b93dce75199b375bbac286e0cc4d19180e','f1b614643a1482c2fd3391aa02d47942','{"tool": "write_page", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','e81a8fda024d3889de24cbc3eb0becc92c34efb8b369602c79ad292faf7d9880','c8847aa48162150c9f69f9dc29c336a7c0c02815d23c1517d89569619be198f2');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','write_page','action.awaiting_approval','intent','policy','act_663cb54a4526bb7c1991fee','05d0ef088a2ec23eb5123658523ea4b93dce75199b375bbac286e0cc4d19180e','247db3847099919ebc3a80acf2e25f2b','{"decide_by": 1896049800.0}','6b670bc3ee00adeb9ca59d9528bec4c1257fd11d1976a7efdefffd6ce847c7ce','b6ce2883f2e7c35ca9907d023d4dded277a1ad27642868b100869e653a7cca1c');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','undescribed','action.proposed','intent','agent','act_663cb54a46ebabc4c0e7417','dfe43e6d708fb1804adfe90b873bb4c27b08e2648d48e2c4b8cd4e6f042b9f7b','829334dbdd6e8c328ab15f5f9f250340','{"tool": "undescribed", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','a5cbcb6ef8964a8d34d10415077418653ec8c28d3322258cc839b555fd341184','fc9f369ed52631fa51ffde220aa1cd065cf95e64b05bc5699ba75315e794a1ed');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','undescribed','action.awaiting_approval','intent','policy','act_663cb54a46ebabc4c0e7417','dfe43e6d708fb1804adfe90b873bb4c27b08e2648d48e2c4b8cd4e6f042b9f7b','7aa88d9aee691da0c0e009f7111c1eda','{"decide_by": 1896049800.0}','71d9d96c2c42d95ee3d346add6b3ec8d6887a0ca75d1e3aaae406134a9c68b8c','6813174d3069b8db883167ef39f718938fabd55f17caff6427838d42304b7daa');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','pay','action.proposed','intent','agent','act_663cb54a491eb5676f6ac7e','fc5e2fd9f2dfcddc92cddefd9219c7770623acc2528f1a5192261269431398db','9d1f6557340ee28359be23c65f05001c','{"tool": "pay", "actor": "alice", "tier": "L3", "policy_version": "79af1eab042c8de8", "reasons": ["It moves 12.50 USD: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','f28c94df5b645e4fe7fa1632c341904faad0bcfabee01958e875f02a342fe876','2affc76cef77bc7dad0a1e33c07b7697874dd04d4f31441c3069fcebce329b6a');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','pay','action.awaiting_approval','intent','policy','act_663cb54a491eb5676f6ac7e','fc5e2fd9f2dfcddc92cddefd9219c7770623acc2528f1a5192261269431398db','36c7e352cfa2462a6cb8c553c55c484a','{"decide_by": 1896049800.0}','b0f26f978d3846d50ca42c34125321d101c49d742a206a5087f9a7363c4be68c','2b2e00113211986ca1ad857e637c5b7d2443ce46917a3a1001ecac5d7512dad0');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','log_in','action.proposed','intent','agent','act_663cb54a4e323bb07c2be60','d2f282c84a1b9e8d73aa5d1031eb29a49d7786715edaa965a793bccab7e0db3f','1bc95593a883b65985783c8cec327f0f','{"tool": "log_in", "actor": "alice", "tier": "L3", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described this tool, and an argument speaks of money, roles or secrets: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','af52179ce8b06ac25a6d66e5b1ff65fb70c86a8aa9cc2b048008fb38a82106cf','4c5ba45579657d6fd41c4d04012251471604527a60e4d2410d5f63279ff05adc');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','log_in','action.awaiting_approval','intent','policy','act_663cb54a4e323bb07c2be60','d2f282c84a1b9e8d73aa5d1031eb29a49d7786715edaa965a793bccab7e0db3f','d9f3cdf82fea8dadac3db0a8fab1d185','{"decide_by": 1896049800.0}','0cb7bdb3b1350186feb391cc4411c338ec4c6460a46e94a91aae59a0a0982c7d','7306583eb760e94a4e3b5d095878f6f17e8520dc6c95e24d3383f1f97e8de2e4');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','edited','action.proposed','intent','agent','act_663cb54a51328a15d240d9d','155cc655e1074f7e6fa3a0143ca2d58d7bb766e84185eb2c14910a32d4eca12f','fc57ab032289d1646e15c81dd35b4b50','{"tool": "update_page", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','9cd70ece6aa5c4715638f2980b56c06d1cabf2407e520576543fda48618a1e5a','16c8e84dfaa76b037e6b3e96fae6887bbd66ab58b255136ee465c6897d15d068');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','edited','action.awaiting_approval','intent','policy','act_663cb54a51328a15d240d9d','155cc655e1074f7e6fa3a0143ca2d58d7bb766e84185eb2c14910a32d4eca12f','621cfbc4aa510a1cc39a0532573cb41c','{"decide_by": 1896049800.0}','ec3619ad1f1ecb3d0e67eb71fc540c300e450cd8c87e9b7eda92399c145946a3','cec4b6bf27e03593eb7640004b1f13828321057e2f894cf9701702201e6071da');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','edited','action.superseded','intent','person:dee','act_663cb54a51328a15d240d9d','155cc655e1074f7e6fa3a0143ca2d58d7bb766e84185eb2c14910a32d4eca12f','5fcf88d568ec4f5dbb8e36e0d7e93359','{"code": "edited", "detail": "dee changed its arguments."}','4a187306051772d4db8d57838bc438a84759f9beabb19c5feec4a8b8692e46ce','6111e61cc5321e472c1084d8c2203c63186922dc1d6fa9a7d83870c3fedb8b9b');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','edited','action.planning','intent','person:dee','act_663cb54a536181816ea5454',NULL,'56cc5c5a809f9e26c666060c9bd746c3','{"previous": "act_663cb54a51328a15d240d9d", "link": "edit"}','b2f8547c3d286e6120baaad590e426a1ce49ccbda01db24d9b7edde43c16fe6f','db964357b13a5e13fdfc072d02082c6b298dfd589f102b8217a983ba44a22148');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','edited','action.proposed','intent','agent','act_663cb54a536181816ea5454','a6e86ba283477ec3ed9e1a40fbf76345f832a6c2c376df1ca6874cb4d05fae88','cf70c653ffabb3754b126c1c22b71857','{"tool": "update_page", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "previous": "act_663cb54a51328a15d240d9d", "link": "edit", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','e100b2dd3654e54957346e49a0341bd6fec234bd069aaf88354e45873710e82e','b3e4fc05cbd5ed7e3e519a20d6e85b86fc5a58db02ae45baf19e5a3f11721980');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,NULL,'default','edited','action.awaiting_approval','intent','policy','act_663cb54a536181816ea5454','a6e86ba283477ec3ed9e1a40fbf76345f832a6c2c376df1ca6874cb4d05fae88','41474220a710e43405af7b7685213292','{"decide_by": 1896049800.0}','0333a8fad3749d051cf078ac7cee527ae7cc0151b0cdb992da7be1891dff8c74','6d47ab7e79d1a139f2f922d107eac7428fa21cead71960151b393826ba3b3d4d');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','keyed','action.proposed','intent','agent','act_663cb54a55a586e61e88a4b','80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','4186ae3e04b39767f50a863ce6eea149','{"tool": "update_page", "actor": "alice", "key": "k", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','978f4d57a223d3b5ea4850412a77f8409ae08175203deb065241b589cce6e32e','743d1c7f1c7508d042113c9b15fb81968c57e13682851707712744a918525d79');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','keyed','action.awaiting_approval','intent','policy','act_663cb54a55a586e61e88a4b','80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','bd0a27596b0302fbe6a7c2d5f93c4051','{"decide_by": 1896049800.0}','5d7babe4d77172e3259f5c7a689a08b9731565d14ae2c38b3f2fb5bc655ad3e2','b4a9b53a15b04c6f51ace2142a03487099fb1c3b04d6f026a1e38acf9d9eda7c');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','keyed','vote.approve','decision','person:dee','act_663cb54a55a586e61e88a4b','80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','18a46b7371e0ef3b84ef451d60fa40e6','{"subject": "plan", "roles": ["dpo"], "channel": "library"}','0163cabec3bc7b76e45b744d334e269500902df536e7d2c66f951b7fb8626b64','af29bb672bcb3eb3efc492405224bc48ba19852bc415eb524e03c09bf6fabfe7');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','keyed','action.approved','decision','person:dee','act_663cb54a55a586e61e88a4b','80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','f7096c0ca5727d74fd81a3d7e59ece7c','{"execute_by": 1896048900.0, "seating": ["dee"], "roles": {"dee": ["dpo"]}}','f1d2e82451f0484ccd240fa6e25bb3313b215aef70fb9f796e8ca58f36bea506','188226ab86243c264b41c77f2bf8fb85e899b5ed02080f4a44d16a69e37d7ee4');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','silent','action.proposed','intent','agent','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','6037ad2f23f834bbc87adb40ed34a947','{"tool": "update_page", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["The tool is declared as irreversible: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','0ea8eea519724f9c0b04ce9c9baf5de963b47b6a52b58810bfbc620eed23c07f','63c6335bbe1e9bb827a22fd385296f89d1f9cac82973bb827cc8381eaaf5971e');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','silent','action.awaiting_approval','intent','policy','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','27699dc9905b6b967ba11ad9a5070b21','{"decide_by": 1896049800.0}','7ba09ea4087dca0b1c305ec1451202681655c33d3a48de9f81b0525c2211110e','2262f57bcf41e17f61048e32457387c802de440a70f56de5f7718e6106ff6709');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','silent','vote.approve','decision','person:dee','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','c9d43ed810e04c9025f991f4e3d5e9fa','{"subject": "plan", "roles": ["dpo"], "channel": "library"}','8ddf4390cd1d1da5d90c6aca01b667c7028b968e0ff4c37bddd7b7422c0e27a5','49dfdcfb14bcdd0969864a69d4a47904930dfce7c4f8e1ba053667561f0c0a8e');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','silent','action.approved','decision','person:dee','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','b1959b2d48647306098ea91cf6b07da5','{"execute_by": 1896048900.0, "seating": ["dee"], "roles": {"dee": ["dpo"]}}','a4cd0c8fcd2601cefef5c35d783d437a8f7b8033f0b172764c8b8d3386dc386d','f0295d8bd088d87f7ceb4b2ff16a6257b12bc662f3894ebaf176f76f8c39e875');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','silent','action.executing','execution','executor:the agent''s run run-9','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','510e118de236acdec25c336fae8b03a1','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb54a5a98cfea3d604a1"}','ae611004e0d6176c9f737fef651d5128315dc933d76fc26f837ef950f481bc47','b036dc9c4a129caf70849e16ac4fbd22e248ff2a750a4926600f7c3f1e82d14c');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','claude:Bash','action.proposed','intent','agent:claude','act_663cb54a630bc11d479f6c4','8da9bb8dfcfefe366acfc7281460cfd06fe037e39ebb4b76a8d8ed82893bd9a8','37a71010c6102e78faa34d4089810848','{"tool": "Bash", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','e327cd1db5df0b3448229ee79fab8cd5d61bd27b9b0cc2355fa4210ed1f7cdd8','f10724da3de0da94b8e0f74c08be404ab8e6b3cd0befd85e191669820fe39e7e');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','claude:Bash','action.awaiting_approval','intent','policy','act_663cb54a630bc11d479f6c4','8da9bb8dfcfefe366acfc7281460cfd06fe037e39ebb4b76a8d8ed82893bd9a8','98efb14cf45e5b56b557db861c45823c','{"decide_by": 1896049800.0}','1c806ec1614c0c29fddf4222411a72a97b2eda5f7aa13bf3193b61ce2c07398e','b05569e543d38b7f0f520d239ec6f1d3c2123585171f2341f4d3ec1da1f33c8e');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','claude:Write','action.proposed','intent','agent:claude','act_663cb54a667bdece8d5980d','56c4ed19fd4643f3a197826ea00c2374fd1ff0b7e9f94a78f7bbaeffacceb8eb','8c92ac30c8b3a3624995b76e42903930','{"tool": "Write", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','8e41ba4d423a79ea407cd5253ac469b792d9e8a1c89d76dc3181349db90c39db','8ded80c4fb73e08f449baa52f7590ff1e7d4b5c261b9b6d6ec38bb55bd5021bc');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','claude:Write','action.awaiting_approval','intent','policy','act_663cb54a667bdece8d5980d','56c4ed19fd4643f3a197826ea00c2374fd1ff0b7e9f94a78f7bbaeffacceb8eb','77ab88aaa69f0600f6773c42888b9a88','{"decide_by": 1896049800.0}','88ebaa1b1702c628a91948dedb82e0697754ecf0bf80830028418716d5ce693b','5471a9b67791a0af97531b01bdb6bcfe1c0d0ff15eeec001f849c764f2829a7a');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','claude:WebFetch','action.proposed','intent','agent:claude','act_663cb54a69977a3cc492bc0','5a0a9729a97aa42f99f2f3294dc5f8460fcddbf411eebcb50cadf3e7ef896943','31b0ff5413f6e80120808b40e70b4157','{"tool": "WebFetch", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','e50bf1ccb44c90a1747d46574cef90461b9ec0038582f3dbb126012d36325421','1bb9991f1bb1e00b3009b619ec2d48855540d8a67c18de9d61510edfa34c060a');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','claude:WebFetch','action.awaiting_approval','intent','policy','act_663cb54a69977a3cc492bc0','5a0a9729a97aa42f99f2f3294dc5f8460fcddbf411eebcb50cadf3e7ef896943','b3afb365e69bea8a60cee38ed39329df','{"decide_by": 1896049800.0}','d3da2721fbbb14f411f474708ca4674a545ba33227432c1658fcc1aa567715a3','56094a097f653047b45a4578e4ad84cdaed1342c18664625e74361a68387f96a');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','claude:running','action.proposed','intent','agent:claude','act_663cb54a6b694bd1196c85a','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','acf6875d3a2e4d71279186a56dd223c5','{"tool": "Bash", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','0e11a4a814c16d21c9032987ffa5a48d4fe392e6f3a793d5b76b1e38e251642f','beffafcab8e55f1c6107ceb01da241ef3b571e19da87990ac8f01f09dad76536');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','claude:running','action.awaiting_approval','intent','policy','act_663cb54a6b694bd1196c85a','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','090f1de8e8f0b324ef7ee2bd61b271c9','{"decide_by": 1896049800.0}','3026a5b707f764a476f809fd139e24453c354e39c8f01eee0d0c3158c7261bf6','5ede49d169e472f6b71748440b181717afa9a97067f78bb79e409ca5f845c261');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','claude:running','vote.approve','decision','person:dee','act_663cb54a6b694bd1196c85a','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','ba79f0176e879125ca9cee5607c46735','{"subject": "plan", "roles": ["dpo"], "channel": "library"}','c6b1e80e9a4744d92b0914ec1c4ac73156a85c877275935142894bfea4812408','06a9c3fb4b94ba0d2dbe1847e4497ad6f23e5ee7cdac4eaaac5d83631ac23f6f');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','claude:running','action.approved','decision','person:dee','act_663cb54a6b694bd1196c85a','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','fed9918fa898e4f792a336046f67baf1','{"execute_by": 1896048900.0, "seating": ["dee"], "roles": {"dee": ["dpo"]}}','e17e3607e74dfa936dcfe54eae68b8cf1b792de9c1424ddf22b5bc89ca4e301b','f83f5aa6c319b4b91bdff7986ea826be3b9f1e90bd2330ae54b476915c66c5f3');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','claude:running','action.executing','execution','executor:the agent''s run running','act_663cb54a6b694bd1196c85a','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','4a207827edb5f102a098a1861db4e033','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb54a6b694bd1196c85a"}','08e74197c58262f8b0d2d2929bb68daa76b802200cacb8aa497d16d2cc4ff6c2','93581ba705cd80f1b8da027a605b72ffd0a0b921f6130c7f4fe8bf18bbea9cb4');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','claude:interrupted','action.proposed','intent','agent:claude','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','b9bf2804f5e781e16673799f72f08435','{"tool": "Bash", "actor": "alice", "tier": "L2", "policy_version": "79af1eab042c8de8", "reasons": ["Nobody has described what this tool does: L2."], "terms": {"seats": ["dpo"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','fb5207eb8a901f74f253969b9e65c91f7d9f20c8184ae8eb386d907ec1f431f2','a769fb253b6b4fcbe85cad51c1249047aa2f37260b679452d6c7a07000d2c8e3');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','claude:interrupted','action.awaiting_approval','intent','policy','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','d6c7eff5cf8d4de820aec03f87167f01','{"decide_by": 1896049800.0}','69504cf56b7a5a2e1ed736767f6b9c7d1ef81a39ee9e898f8232b7f8955476f5','a75549cdd2c8f15b9a69dd5ba1223159075a96d5f8f4c0df77a452a90e578761');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','claude:interrupted','vote.approve','decision','person:dee','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','20631b79905247b42babbc13bf102064','{"subject": "plan", "roles": ["dpo"], "channel": "library"}','4b286a72c0ad1df368e59fbbdbb9f8259a4d4ca91c09e8d4bdf97a519b7d032d','078a76dd81924fd24e96be4066877528bb774644a89121c5d2d344c3165ca208');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,NULL,'default','claude:interrupted','action.approved','decision','person:dee','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','bc6d9d4dde7b31d3c51bd9208ef0f0a7','{"execute_by": 1896048900.0, "seating": ["dee"], "roles": {"dee": ["dpo"]}}','946ed3c292bd25f659a92dc0a5eaa3ea4fb08871d70513bbb7e0d5316df3e986','56cd1d5ac0f9e5dc9c5580695467454f418488974da361b730e1efbaf9afb8dd');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','claude:interrupted','action.executing','execution','executor:the agent''s run interrupted','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','d397a4fd48390674fa5d7012552fdaab','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb54a7130c7b362c3a2a"}','5e3ca28f846e750f1804903267443f074d4d32a66c8f58f53cfd5f65c817f72c','f44d1186cd03944270f8335853d734d5c658bc9dcb327ca112b83701dd0ae66e');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,NULL,'default','claude:interrupted','action.outcome_unknown','execution','executor:the agent''s run interrupted','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','61df129bae79f001e1616b2280629aa5','{"code": "tool_error", "item": 0, "attempt": 1}','335fbce57d9f67ac3ba908426600735ef64e615093516a1422c1738556e01b27','5df97333f15226a2f3e506093abfa9984b16c400ed49ab083c766f8a85342dc0');
INSERT INTO "signoff_events" VALUES(6,1896048660.0,NULL,'default','silent','action.outcome_unknown','execution','signoff','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','317d2813973793bcaf90b0314e135b88','{"code": "executor_lost", "detail": "Its executor, the agent''s run run-9, stopped sending heartbeats.", "item": 0, "attempt": 1}','617633cd3fb1cf819365c7e69e32870fdd151e92384048a59af63d6d8785dd3d','f54759de542d6f40ef7ba25240771006339d88aaa0caa220e2c5a7a205113fd3');
INSERT INTO "signoff_events" VALUES(5,1896048660.0,NULL,'default','half-voted','escalated','decision','signoff','act_663cb54a0f5f3f91acda4f9','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','018d4c11e3b8268621c62e69be3667b0','{"to": ["supervisor"]}','110e5067429fe3ea7f13823d8eca280531a71cfe9395122d3344d6191507e1cd','cb733b8fbaeabe0d8d27e55ea0b7aef400a1263eea6c6837394f7c92624b80d3');
INSERT INTO "signoff_events" VALUES(3,1896048660.0,NULL,'default','pay','escalated','decision','signoff','act_663cb54a491eb5676f6ac7e','fc5e2fd9f2dfcddc92cddefd9219c7770623acc2528f1a5192261269431398db','0e744ec207252eb9e945e3f7ad185a07','{"to": ["supervisor"]}','4a301866079f5b46c49b66d66baea6a4d2d794e808b910df123aef621b620aff','09d512a12bbbbc847cda23266c5e84b6ab6e0314a822980cf9655d2a36c78d4e');
INSERT INTO "signoff_events" VALUES(3,1896048660.0,NULL,'default','log_in','escalated','decision','signoff','act_663cb54a4e323bb07c2be60','d2f282c84a1b9e8d73aa5d1031eb29a49d7786715edaa965a793bccab7e0db3f','10473891e99332291f742f4f71ddcf02','{"to": ["supervisor"]}','21f0718b120f371ab815009e5058a5d2e018b42efa940e2c5268229d18d01a48','b6680c3edf0accadf67a4a5500267a190e711a6f06b88c739224363935f8818e');
INSERT INTO "signoff_events" VALUES(5,1896048660.0,NULL,'default','uncollected','action.executing','execution','executor:host:19684','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','d5c2d9a932e1b4de047e9c76fc43b64a','{"item": 0, "attempt": 1, "idempotency_key": "signoff-663cb54a0a60b476890ef10"}','a9cc675c1845cd5b95e3e571993f0933fa93b50b22e84ff7bd094a33909bea4c','92f286fbb583ca70e4724f7e8c639e8c121ea00b22b1e3baa6a91b0b1db9bf90');
INSERT INTO "signoff_events" VALUES(6,1896048660.0,NULL,'default','uncollected','action.succeeded','outcome','executor:host:19684','act_663cb54a0a60b476890ef10','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','7a000b9256780e764b34cb86c491c75d','{}','e04e01b7ae0ef5558e90f2bc297d055c872d9444b8aff82b3ced2fdde4494f7d','8f742769380c0246393ba5f2dfcc0e0f7fc929a65fdff656663df10a8f6bcb49');
INSERT INTO "signoff_events" VALUES(8,1896048660.0,NULL,'default','in-doubt','action.needs_recovery','outcome','signoff','act_663cb54a152986a522b9245','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','3c599dc1a6ee75b86d81b7fa7ab325d7','{"code": "no_reconciler", "detail": "Its tool has no way to ask the provider."}','ff03706464b0c64eb41af634bf9aa1fbe01d5dda807c6d1ad21a86d4e9676756','41a43adc2c7027c535768ba1790b033e04a38d85e2639ed5ffa13683feb36d9e');
INSERT INTO "signoff_events" VALUES(7,1896048660.0,NULL,'default','claude:interrupted','action.needs_recovery','outcome','signoff','act_663cb54a7130c7b362c3a2a','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','86a71e5e390b5555ddb2349b086520b9','{"code": "no_reconciler", "detail": "Its tool has no way to ask the provider."}','a7cc3da26eb4c75368171ee9decac1c776dcb6198270cb7e2602d71a3e664f87','7e356a54c368fc6fe498ccf8697403315535c960d60b018c370b630ca156c337');
INSERT INTO "signoff_events" VALUES(7,1896048660.0,NULL,'default','silent','action.needs_recovery','outcome','signoff','act_663cb54a5a98cfea3d604a1','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','4df97813ac07b4e2e78cec7a9786c044','{"code": "no_reconciler", "detail": "Its tool has no way to ask the provider."}','58677d6b4bd4ccdebe874eff53b4afbe1d2e6f0033fcd0aa0d81ebf35bd4d614','ddbf5897e72e393ef5427dbc5593cbfdd402ccd87c7cd9e9f0bc211ff9c65c32');
CREATE TABLE signoff_grants (
	epoch BIGINT NOT NULL, 
	uses BIGINT NOT NULL, 
	used BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	condition TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_items (
	item BIGINT NOT NULL, 
	action_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	detail TEXT, 
	result TEXT, 
	operation_id TEXT, 
	versions TEXT, 
	PRIMARY KEY (action_id, item)
);
CREATE TABLE signoff_logins (
	failures BIGINT NOT NULL, 
	locked_until DOUBLE, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	password TEXT, 
	identity TEXT, 
	PRIMARY KEY (tenant, person)
);
CREATE TABLE signoff_people (
	away_until DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	roles_json TEXT NOT NULL, 
	delegate TEXT, 
	covers TEXT, 
	on_call TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','bob','["approver"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','sue','["supervisor"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','sam','["supervisor"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','dee','["dpo"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','olga','["operator"]',NULL,NULL,NULL);
CREATE TABLE signoff_plans (
	action_id TEXT NOT NULL, 
	envelope TEXT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (action_id)
);
INSERT INTO "signoff_plans" VALUES('act_663cb54a015ea073d0b5a72','{"args":{"body":"Hello","to":"li@example.com"},"head":{"action":"act_663cb54a015ea073d0b5a72","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb54a015ea073d0b5a72","nonce":"c1a970449c9f636b2b9b74ff8db1121f","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"waits","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a0a60b476890ef10','{"args":{"body":"Bye","to":"li@example.com"},"head":{"action":"act_663cb54a0a60b476890ef10","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb54a0a60b476890ef10","nonce":"e32f3727a589e08475cf38926a3c817b","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"uncollected","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a0f5f3f91acda4f9','{"args":{"amount":"128.00","order_id":"A1"},"head":{"action":"act_663cb54a0f5f3f91acda4f9","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb54a0f5f3f91acda4f9","nonce":"f94be2f42aa9da9103592f554791ea46","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"half-voted","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a152986a522b9245','{"args":{"amount":"128.00","order_id":"A2"},"head":{"action":"act_663cb54a152986a522b9245","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-663cb54a152986a522b9245","nonce":"1849acc41757f465145f188e6ef08b57","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"in-doubt","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A2","targets":[{"id":"A2","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a423715fbd091c23','{"args":{"body":null,"id":1,"title":"Final","zoom":1},"head":{"action":"act_663cb54a423715fbd091c23","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a423715fbd091c23","nonce":"40fc5b5dad5d5b23df78b04fecf02f16","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"update_page","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"update_page","tool_version":"d684bd391529","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Update 1","targets":[{"id":"1","type":"id"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a4526bb7c1991fee','{"args":{"body":"Text","id":2},"head":{"action":"act_663cb54a4526bb7c1991fee","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a4526bb7c1991fee","nonce":"a4ef09469980c119efdbbd277363afc3","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"write_page","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"write_page","tool_version":"1a898399e9d2","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"preconditions":{"read_page":"The page as it is"},"summary":"Call write_page","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a46ebabc4c0e7417','{"args":{"body":null,"id":3},"head":{"action":"act_663cb54a46ebabc4c0e7417","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a46ebabc4c0e7417","nonce":"d46f9e48c89972f1a64d956e104bc14d","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"undescribed","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"undescribed","tool_version":"3e9cdbc8b95e","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Call undescribed","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a491eb5676f6ac7e','{"args":{"cents":1250,"pin":"••••••"},"head":{"action":"act_663cb54a491eb5676f6ac7e","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a491eb5676f6ac7e","nonce":"acd7ba1172e24d037f9b907b2426d85d","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"12.50 USD"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"7939273e43c3f49b272ded6169d17a7b","sealed":"92c658ae1fcb668c1a0d327ec682c0c3b1bab723ecd7ed451f64fd343b477ecd","secrets":[["pin"]],"task":"pay","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"pay","tool_version":"6a1b7ab9c155","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"12.50","currency":"USD"},"summary":"Call pay","targets":[]}}','IE6qgbrrGl8h7LNtQKgBFo2NTf9EZxRC1MamhUALBwOh7SKxLnHUvzMYDU1fWMvYYH9W+IJjnWHeVR0tCS2wsSkFPI/tsJJy3AeKRx84uprmIHOdsR/8kn4=');
INSERT INTO "signoff_plans" VALUES('act_663cb54a4e323bb07c2be60','{"args":{"password":"23-42-108","user":"li"},"head":{"action":"act_663cb54a4e323bb07c2be60","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed_sensitive"],"dedupes_for":null,"effects":["undescribed_sensitive"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a4e323bb07c2be60","nonce":"1202f7d079f3e0636d9df6ddc9849efc","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"Nobody has described this tool, and an argument speaks of money, roles or secrets","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"952ad03dad3b15da1b8449ee8314e6cf","task":"log_in","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"log_in","tool_version":"6f9408bb8f86","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Call log_in","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a51328a15d240d9d','{"args":{"body":null,"id":7,"title":"Final","zoom":1},"head":{"action":"act_663cb54a51328a15d240d9d","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a51328a15d240d9d","nonce":"82c9e5f8bc4b08e2bd9bad1619e2b543","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"edited","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"update_page","tool_version":"d684bd391529","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Update 7","targets":[{"id":"7","type":"id"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a536181816ea5454','{"args":{"body":null,"id":7,"title":"Draft"},"head":{"action":"act_663cb54a536181816ea5454","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a536181816ea5454","nonce":"1e71b3fc09f5d263333c20a9ad986fe3","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"edited","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"update_page","tool_version":"d684bd391529","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Update 7","targets":[{"id":"7","type":"id"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a55a586e61e88a4b','{"args":{"body":null,"id":8,"title":"Final","zoom":1},"head":{"action":"act_663cb54a55a586e61e88a4b","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a55a586e61e88a4b","nonce":"ec5022a937ef6318d7370f85ada042a1","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"keyed","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"update_page","tool_version":"d684bd391529","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Update 8","targets":[{"id":"8","type":"id"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a5a98cfea3d604a1','{"args":{"body":null,"id":9,"title":"Final","zoom":1},"head":{"action":"act_663cb54a5a98cfea3d604a1","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["irreversible"],"dedupes_for":null,"effects":["irreversible"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a5a98cfea3d604a1","nonce":"a288ad96b1b5ee4223cb83b9701cd359","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"irreversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"e5845363771a0e0dcdb0a630e29cd46f","task":"silent","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"update_page","tool_version":"d684bd391529","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Update 9","targets":[{"id":"9","type":"id"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a630bc11d479f6c4','{"args":{"command":"make deploy","description":"Deploy it"},"head":{"action":"act_663cb54a630bc11d479f6c4","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a630bc11d479f6c4","nonce":"20705cf509cdb9f99ac400ead4e25061","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"ee1be7a45fdbb768038d4fe332ce4318","task":"claude:Bash","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"Bash","tool_version":"d69796abfe9b","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Run a shell command.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a667bdece8d5980d','{"args":{"content":"Hello","file_path":"/no/such/folder/notes.txt"},"head":{"action":"act_663cb54a667bdece8d5980d","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a667bdece8d5980d","nonce":"18ee9ad7e5be8404bb4473f14f5e1111","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"375c32270d9ff9f09fe0176be533ba2b","task":"claude:Write","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"Write","tool_version":"de94960d590c","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Create /no/such/folder/notes.txt","targets":[{"after":"Hello","id":"/no/such/folder/notes.txt","type":"file"}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a69977a3cc492bc0','{"args":{"prompt":"Sum it up","url":"https://example.com"},"head":{"action":"act_663cb54a69977a3cc492bc0","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a69977a3cc492bc0","nonce":"d390ac0d28638e501fb708293b26773f","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"98874e3e01eb391e326dc92a160a4332","task":"claude:WebFetch","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"WebFetch","tool_version":"33a61b8e61ab","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Call WebFetch","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a6b694bd1196c85a','{"args":{"command":"running","description":"Deploy it"},"head":{"action":"act_663cb54a6b694bd1196c85a","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a6b694bd1196c85a","nonce":"c594678ac512f9cc35e4eb6abd519ea5","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"ee1be7a45fdbb768038d4fe332ce4318","task":"claude:running","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"Bash","tool_version":"d69796abfe9b","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Run a shell command.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_663cb54a7130c7b362c3a2a','{"args":{"command":"interrupted","description":"Deploy it"},"head":{"action":"act_663cb54a7130c7b362c3a2a","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["undescribed"],"dedupes_for":null,"effects":["undescribed"],"evidence":{},"format":1,"goal":null,"hosted":true,"idempotency_key":"signoff-663cb54a7130c7b362c3a2a","nonce":"abf5ee5a482f4e7c0d384c682d7c4c2f","policy_version":"79af1eab042c8de8","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"Nobody has described what this tool does","with":{}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"ee1be7a45fdbb768038d4fe332ce4318","task":"claude:interrupted","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["dpo"],"widened":false},"tier":"L2","tool":"Bash","tool_version":"d69796abfe9b","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"summary":"Run a shell command.","targets":[]}}',NULL);
CREATE TABLE signoff_policies (
	version TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (version)
);
INSERT INTO "signoff_policies" VALUES('79af1eab042c8de8','{"limits":[{"calls":5,"name":"burst","per":"task","tools":["email"],"window":24}],"never":[{"name":"no-rivals","tools":["email"],"when":"args.to.endsWith(\"@rival.example\")"}],"retention":{"L1":2592000},"tiers":{"L2":{"approvers":["dpo"]}},"tools":{"pay":{"amount":"cents","currency":"USD","decimals":2,"secrets":["pin"]},"read_page":{"effects":["read"]},"update_page":{"effects":["irreversible"],"errors":"unknown","summary":"Update {id}","targets":"id"},"write_page":{"effects":["irreversible"],"precondition":{"args":{"id":"{id}"},"tool":"read_page"}}}}');
CREATE TABLE signoff_questions (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	text TEXT NOT NULL, 
	asked_by TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	body TEXT NOT NULL, 
	to_role TEXT, 
	sealed TEXT, 
	action_id TEXT, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	code TEXT, 
	answer TEXT, 
	answered_by TEXT, 
	adopted_id TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_questions" VALUES(1896048000.0,1896134400.0,NULL,'qst_663cb54a0948b66ad4860a1','default','asks','clarification','open','Which day?','agent','alice','{"options": ["Monday", "Tuesday"], "form": null, "fills": {}, "category": null, "evidence": null, "candidates": [], "steps": [], "roles_needed": []}',NULL,NULL,NULL,NULL,'same:52518ab1443c5a146f7600855fffb2ac9e2d376b','52518ab1443c5a146f7600855fffb2ac9e2d376b',NULL,NULL,NULL,NULL);
CREATE TABLE signoff_requests (
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	id TEXT NOT NULL, 
	subject_id TEXT NOT NULL, 
	input_hash TEXT, 
	PRIMARY KEY (tenant, task_id, id)
);
INSERT INTO "signoff_requests" VALUES('default','silent','run:run-9','act_663cb54a5a98cfea3d604a1','nonce');
INSERT INTO "signoff_requests" VALUES('default','claude:running','run:running','act_663cb54a6b694bd1196c85a','e9fc7bfc30e34e1298e5277506cd7e60');
INSERT INTO "signoff_requests" VALUES('default','claude:interrupted','run:interrupted','act_663cb54a7130c7b362c3a2a','388be1c3e18443b5b0ef94af819e697f');
CREATE TABLE signoff_reviews (
	at DOUBLE NOT NULL, 
	reviewed_at DOUBLE, 
	action_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	reviewers TEXT NOT NULL, 
	reviewed_by TEXT, 
	finding TEXT, 
	PRIMARY KEY (action_id)
);
CREATE TABLE signoff_schemas (
	digest TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "signoff_schemas" VALUES('2734ed591a7df5fecd4fc9a74ea4eef6','{"additionalProperties": false, "properties": {"to": {"title": "To", "type": "string"}, "body": {"title": "Body", "type": "string"}}, "required": ["to", "body"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('0ee1d699b44289df4db74fb9bdbb739d','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "amount": {"anyOf": [{"type": "number"}, {"type": "string"}], "title": "Amount"}}, "required": ["order_id", "amount"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('e5845363771a0e0dcdb0a630e29cd46f','{"type": "object", "properties": {"id": {"type": "integer"}, "title": {"type": "string"}, "body": {"default": null}, "zoom": {"type": "number"}}}');
INSERT INTO "signoff_schemas" VALUES('7939273e43c3f49b272ded6169d17a7b','{"type": "object", "properties": {"cents": {"type": "integer"}, "pin": {"type": "string", "writeOnly": true}}}');
INSERT INTO "signoff_schemas" VALUES('952ad03dad3b15da1b8449ee8314e6cf','{"type": "object", "properties": {"user": {"type": "string"}, "password": {"type": "string"}}}');
INSERT INTO "signoff_schemas" VALUES('ee1be7a45fdbb768038d4fe332ce4318','{"type": "object", "properties": {"command": {}, "description": {}}, "additionalProperties": true}');
INSERT INTO "signoff_schemas" VALUES('375c32270d9ff9f09fe0176be533ba2b','{"type": "object", "properties": {"content": {}, "file_path": {}}, "additionalProperties": true}');
INSERT INTO "signoff_schemas" VALUES('98874e3e01eb391e326dc92a160a4332','{"type": "object", "properties": {"prompt": {}, "url": {}}, "additionalProperties": true}');
CREATE TABLE signoff_settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "signoff_settings" VALUES('key','09c677e7b860558bc7bf9c3827662b52');
INSERT INTO "signoff_settings" VALUES('policy','79af1eab042c8de8');
CREATE TABLE signoff_sightings (
	at DOUBLE NOT NULL, 
	action_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (action_id, person)
);
CREATE TABLE signoff_tasks (
	chain_length BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	taken_at_seq BIGINT, 
	rejections BIGINT NOT NULL, 
	resume_failures BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	lease_until DOUBLE, 
	resume_at DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	woken BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	chain_head TEXT NOT NULL, 
	agent TEXT, 
	goal TEXT, 
	parent_id TEXT, 
	control TEXT NOT NULL, 
	holder TEXT, 
	lease_id TEXT, 
	brief TEXT, 
	cause TEXT, 
	checkpoint TEXT, 
	resume TEXT, 
	resumer TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_tasks" VALUES(1,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'','','','c09d44fd1a2db01a7c8ef80569723cf519d711fdb9571c536c0d5bf17d1f2691',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(5,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','','','1167c99841aceaa5d5f6cd400930a13061afddcd1bc1b79fa59aa2463171cfac',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','waits','alice','0543847f5c09dae87ff6f8a9c763985566524a0a815e29e48ccdf97930ff6656',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(1,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','asks','alice','37c295948a93848da8952198a49eb9fcff370b63cf5deb95d4f7dee359679d21',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(6,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','uncollected','alice','8f742769380c0246393ba5f2dfcc0e0f7fc929a65fdff656663df10a8f6bcb49',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(5,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','half-voted','alice','cb733b8fbaeabe0d8d27e55ea0b7aef400a1263eea6c6837394f7c92624b80d3',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(8,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','in-doubt','alice','41a43adc2c7027c535768ba1790b033e04a38d85e2639ed5ffa13683feb36d9e',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','update_page','alice','784aef9376d51d015f2a1c112d8660e9e7b87e9f88f7fd47fb42ca3538f9c43d',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','write_page','alice','b6ce2883f2e7c35ca9907d023d4dded277a1ad27642868b100869e653a7cca1c',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','undescribed','alice','6813174d3069b8db883167ef39f718938fabd55f17caff6427838d42304b7daa',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(3,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','pay','alice','09d512a12bbbbc847cda23266c5e84b6ab6e0314a822980cf9655d2a36c78d4e',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(3,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','log_in','alice','b6680c3edf0accadf67a4a5500267a190e711a6f06b88c739224363935f8818e',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(6,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','edited','alice','6d47ab7e79d1a139f2f922d107eac7428fa21cead71960151b393826ba3b3d4d',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(4,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','keyed','alice','188226ab86243c264b41c77f2bf8fb85e899b5ed02080f4a44d16a69e37d7ee4',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(7,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','silent','alice','ddbf5897e72e393ef5427dbc5593cbfdd402ccd87c7cd9e9f0bc211ff9c65c32',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','claude:Bash','alice','b05569e543d38b7f0f520d239ec6f1d3c2123585171f2341f4d3ec1da1f33c8e','claude',NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','claude:Write','alice','5471a9b67791a0af97531b01bdb6bcfe1c0d0ff15eeec001f849c764f2829a7a','claude',NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','claude:WebFetch','alice','56094a097f653047b45a4578e4ad84cdaed1342c18664625e74361a68387f96a','claude',NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(5,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','claude:running','alice','93581ba705cd80f1b8da027a605b72ffd0a0b921f6130c7f4fe8bf18bbea9cb4','claude',NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(7,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','claude:interrupted','alice','7e356a54c368fc6fe498ccf8697403315535c960d60b018c370b630ca156c337','claude',NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE signoff_tokens (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT signoff_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "signoff_version" VALUES('0001');
CREATE TABLE signoff_votes (
	at DOUBLE NOT NULL, 
	approve BOOLEAN NOT NULL, 
	action_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	person TEXT NOT NULL, 
	plan_hash TEXT NOT NULL, 
	roles TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	reason TEXT, 
	stands_for TEXT, 
	PRIMARY KEY (action_id, subject, person)
)
 WITHOUT ROWID

;
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a0a60b476890ef10','plan','dee','717f55611b12b535a16b72da16ecbb2473f9537dfaa7993a266a4f855510a2de','["dpo"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a0f5f3f91acda4f9','plan','sam','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a0f5f3f91acda4f9','plan','sue','b500f132559fc673daec2e5510148285a86f03d7f8cc19645fb70bc1aa40f026','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a152986a522b9245','plan','bob','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a152986a522b9245','plan','sue','b75ee7f073af6804fd7f5dfde35a66979c65a9bf1acbffc4a740e9e9554e1cb3','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a55a586e61e88a4b','plan','dee','80f0a6c496e369ecbe9765bee5ec2c8822ed0a2e385b496e28482835e3cf4214','["dpo"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a5a98cfea3d604a1','plan','dee','b96837cf9202c6ff495e3a325d0724b43efdea8b9796285f936bf0e0ceb1aa08','["dpo"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a6b694bd1196c85a','plan','dee','b82c50c5542bcbfc34c3e5379deff3c90eb7d314d087c212d5be720d27d3caa5','["dpo"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048000.0,1,'act_663cb54a7130c7b362c3a2a','plan','dee','871bb4803329e00ef35b9eadbcd6600ae242398ed1b10086b6519583f93c68f4','["dpo"]','library',NULL,NULL);
CREATE INDEX signoff_tasks_children ON signoff_tasks (tenant, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX signoff_tasks_held ON signoff_tasks (tenant, id) WHERE control IN ('draining', 'human', 'paused');
CREATE INDEX signoff_tasks_leases ON signoff_tasks (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX signoff_tasks_recent ON signoff_tasks (tenant, created_at, id) WHERE id != '';
CREATE INDEX signoff_tasks_resumes ON signoff_tasks (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX signoff_actions_attention ON signoff_actions (tenant, id) WHERE attention IS NOT NULL;
CREATE INDEX signoff_actions_counted ON signoff_actions (tenant, tool, counted_at) WHERE counted_at IS NOT NULL;
CREATE INDEX signoff_actions_due ON signoff_actions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_actions_history ON signoff_actions (tenant, id) WHERE first_seq > 0;
CREATE UNIQUE INDEX signoff_actions_key ON signoff_actions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_actions_open ON signoff_actions (tenant, task_id) WHERE ended_at IS NULL;
CREATE INDEX signoff_actions_ready ON signoff_actions (id) WHERE state IN ('planning', 'approved');
CREATE INDEX signoff_actions_task ON signoff_actions (task_id, tenant, id);
CREATE INDEX signoff_actions_twins ON signoff_actions (effect_key, id) WHERE effect_key IS NOT NULL;
CREATE INDEX signoff_actions_waiting ON signoff_actions (tenant, audience, inbox_rank, expires_at, id) WHERE state = 'awaiting_approval';
CREATE INDEX signoff_actions_own ON signoff_actions (tenant, confirmer, inbox_rank, expires_at, id) WHERE state = 'awaiting_approval' AND confirmer IS NOT NULL;
CREATE INDEX signoff_actions_operation_id ON signoff_actions (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_actions_trace_id ON signoff_actions (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX signoff_actions_tool_call_id ON signoff_actions (tool_call_id) WHERE tool_call_id IS NOT NULL;
CREATE INDEX signoff_items_operation_id ON signoff_items (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_events_feed ON signoff_events (tenant, at, task_id, seq) WHERE seq > 0;
CREATE INDEX signoff_events_outbox ON signoff_events (notice_at) WHERE notice_at IS NOT NULL;
CREATE UNIQUE INDEX signoff_questions_key ON signoff_questions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_questions_open ON signoff_questions (expires_at) WHERE ended_at IS NULL;
CREATE INDEX signoff_questions_task ON signoff_questions (tenant, task_id, id);
CREATE INDEX signoff_questions_role ON signoff_questions (tenant, to_role, expires_at, id) WHERE ended_at IS NULL AND to_role IS NOT NULL;
CREATE INDEX signoff_questions_actor ON signoff_questions (tenant, actor, expires_at, id) WHERE ended_at IS NULL AND to_role IS NULL;
CREATE INDEX signoff_grants_task ON signoff_grants (tenant, task_id);
CREATE UNIQUE INDEX signoff_tokens_digest ON signoff_tokens (digest);
CREATE INDEX signoff_tokens_holder ON signoff_tokens (tenant, name);
CREATE UNIQUE INDEX signoff_logins_identity ON signoff_logins (identity) WHERE identity IS NOT NULL;
CREATE INDEX signoff_reviews_open ON signoff_reviews (tenant, at) WHERE reviewed_at IS NULL;
CREATE UNIQUE INDEX signoff_channels_name ON signoff_channels (tenant, name);
CREATE INDEX signoff_contacts_address ON signoff_contacts (channel_id, address);
CREATE INDEX signoff_deliveries_copies ON signoff_deliveries (action_id) WHERE copy IS NOT NULL;
CREATE INDEX signoff_deliveries_due ON signoff_deliveries (channel_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_deliveries_sent ON signoff_deliveries (channel_id, sent_at) WHERE sent_at IS NOT NULL;
COMMIT;
